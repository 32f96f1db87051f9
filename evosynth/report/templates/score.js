const [score, cursor, slider, clock, speed] = ["score", "cursor", "time", "clock", "speed"].map(id => document.getElementById(id));
const sounds = [...document.querySelectorAll(".desk audio")];
const [fills, edges] = ["polygon", "polyline"].map(tag => document.querySelectorAll(`.desk ${tag}`));
const levels = atob(film.levels);
const AROUND_A_FLAW = 0.1;  // seconds, without which a short stretch is only a click
let stopAt = Infinity, frameRequest;

function drawHead(share) {
  const place = share * (film.frames - 1), frame = Math.min(Math.floor(place), film.frames - 2);
  const coordinates = [...film.least];
  film.moving.forEach((coordinate, index) => {
    const [before, after] = [frame, frame + 1].map(each => levels.charCodeAt(each * film.moving.length + index));
    coordinates[coordinate] += film.ranges[index] * (before + (place - frame) * (after - before)) / 255;
  });
  film.parts.forEach(([count, surface], part) => {
    const own = coordinates.splice(0, 2 * count).map(value => value.toFixed(2));
    fills[part].setAttribute("points", own.join(" "));
    edges[part].setAttribute("points", own.slice(0, 2 * surface).join(" "));
  });
}

// Moments are shares of a sound, since a copy may be longer or shorter than its original.
function show(share) {
  drawHead(share);
  slider.value = share * duration;
  clock.textContent = (share * duration).toFixed(3);
  cursor.style.left = `${100 * share}%`;
  const visible = score.clientWidth - cursor.parentElement.offsetLeft, ahead = cursor.offsetLeft - score.scrollLeft;
  if (ahead < 0 || ahead > visible) score.scrollLeft = cursor.offsetLeft - visible / 10;
}

function seek(share) {
  share = Math.min(Math.max(share, 0), 1);
  stopAt = Infinity;
  for (const sound of sounds) sound.currentTime = share * (sound.duration || duration);
  show(share);
}

function follow(sound) {
  cancelAnimationFrame(frameRequest);
  if (sound.duration) show(Math.min(sound.currentTime / sound.duration, 1));
  if (sound.currentTime >= stopAt) sound.pause();
  if (!sound.paused) frameRequest = requestAnimationFrame(() => follow(sound));
}

for (const sound of sounds) {
  sound.onplay = () => {
    for (const other of sounds) if (other !== sound) other.pause();
    follow(sound);
  };
  sound.onseeked = sound.onended = () => { if (sounds.every(each => each.paused)) follow(sound); };
  sound.onpause = () => { if (sounds.every(each => each.paused)) stopAt = Infinity; };
}
slider.oninput = () => seek(slider.value / duration);
speed.onchange = () => { for (const sound of sounds) sound.playbackRate = speed.value; };
for (const lane of score.querySelectorAll(".lane")) lane.onclick = event => {
  const { left, width } = lane.getBoundingClientRect();
  seek((event.clientX - left) / width);
};
for (const button of document.querySelectorAll("#flaws button")) button.onclick = () => {
  seek((button.dataset.start - AROUND_A_FLAW) / duration);
  stopAt = Number(button.dataset.end) + AROUND_A_FLAW;
  // A later click interrupts a sound that is still starting.
  document.getElementById(button.dataset.sound).play().catch(error => { if (error.name !== "AbortError") throw error; });
};
