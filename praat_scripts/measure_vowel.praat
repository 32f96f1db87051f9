# Measures F0 and F1-F3 over the middle half of a vowel, with settings that you choose,
# and prints the command that fits them.

form Measure a vowel
    comment Leave the file empty to use the selected Sound.
    sentence Sound_file
    real Start_(s) 0
    real End_(s) 0 (= all)
    positive Formant_ceiling_(Hz) 5500
    positive Pitch_floor_(Hz) 60
    positive Pitch_ceiling_(Hz) 500
endform

if sound_file$ <> ""
    Read from file: sound_file$
elsif numberOfSelected ("Sound") <> 1
    exitScript: "Select one Sound, or give a file."
endif
sound = selected ("Sound")
first = Get start time
last = Get end time
if end = 0
    end = last
endif
if start < first or end > last or start >= end
    exitScript: "Start and end must lie in order between ", first, " and ", fixed$ (last, 3), " s."
endif
earliest = start + (end - start) / 4
latest = end - (end - start) / 4

part = Extract part: max (first, start - 0.05), min (last, end + 0.05), "rectangular", 1, "yes"
pitch = To Pitch: 0, pitch_floor, pitch_ceiling
f0 = Get quantile: earliest, latest, 0.5, "Hertz"
selectObject: part
formant = To Formant (burg): 0, 5, formant_ceiling, 0.025, 50
for number to 3
    f [number] = Get quantile: number, earliest, latest, "hertz", 0.5
endfor
removeObject: part, pitch, formant
selectObject: sound
if f0 = undefined
    exitScript: "That stretch is not voiced."
endif

writeInfoLine: "F0", tab$, fixed$ (f0, 0), " Hz"
command$ = "evosynth fit --formants " + fixed$ (f0, 0)
for number to 3
    appendInfoLine: "F", number, tab$, fixed$ (f [number], 0), " Hz"
    command$ = command$ + "," + fixed$ (f [number], 0)
endfor
appendInfoLine: newline$, command$
