# Reads the Sound, Artword and Speaker of an evosynth result, and says how near it came to its target.
# With a muscle named, it also makes the Sound with that muscle changed. It saves nothing.

form Open an evosynth result
    comment The folder that holds result.json:
    sentence Folder
    boolean Draw_the_vocal_tract 1
    boolean Play 1
    comment To hear a change, name a muscle such as Masseter. Activities run from -1 to 1.
    sentence Muscle
    optionmenu Change 1
        option Set to
        option Shift by
    real Value 0
endform

if not fileReadable (folder$ + "/result.json")
    exitScript: folder$, " is not the folder of a fit: it has no result.json."
endif
result$ = readFile$ (folder$ + "/result.json")
target$ = mid$ (result$, index (result$, """target"": {"), 300)
achieved$ = mid$ (result$, index (result$, """achieved"": {"), 300)

writeInfoLine: "Status: ", extractWord$ (result$, """status"": """) - ""","
reason$ = extractLine$ (result$, """reason"": """) - ""","
if reason$ <> ""
    appendInfoLine: "Reason: ", reason$
endif
appendInfoLine: tab$, "target", tab$, "achieved"
for number from 0 to 3
    key$ = """f" + string$ (number) + """:"
    appendInfoLine: "F", number, tab$, fixed$ (extractNumber (target$, key$), 0),
    ... tab$, fixed$ (extractNumber (achieved$, key$), 0)
endfor

stem$ = if index (result$, """stem"": ""speech""") then "speech" else "vowel" fi
path$ = folder$ + "/" + stem$
trim = extractNumber (result$, """trim"":")
text$ = readFile$ (path$ + ".Artword")
end = extractNumber (text$, "totalTime =")
muscle$ = replace$ (muscle$, " ", "", 0)
if muscle$ <> ""
    place = index_regex (text$, "data \[(?i" + replace_regex$ (muscle$, "[^A-Za-z]", "0", 0) + ")\]")
    if place = 0 or index_regex (muscle$, "^(?ilungs)$")
        exitScript: muscle$, " is not one of the 28 muscles."
    elsif abs (value) > change
        exitScript: "The value must be between -", change, " and ", change, ", not ", value, "."
    endif
    text$ = mid$ (text$, place + length ("data ["), length (text$))
    muscle$ = left$ (text$, index (text$, "]") - 1)
endif

speaker = Read from file: path$ + ".Speaker"
artword = Read from file: path$ + ".Artword"
if muscle$ <> ""
    @changeMuscle
endif
if draw_the_vocal_tract
    # An Articulation is the muscles' state at one moment.
    articulation = To Art (slice): (trim + end) / 2
    plusObject: speaker
    Draw
    removeObject: articulation
endif
Read from file: path$ + ".wav"
if play
    Play
endif
if muscle$ <> ""
    @synthesise
    if play
        Play
    endif
endif

# Every target of the muscle is changed, so that a shift keeps the shape of a movement.
procedure changeMuscle
    .count = extractNumber (text$, "numberOfTargets =")
    .limited = 0
    for .i to .count
        .time = extractNumber (text$, "times [" + string$ (.i) + "] =")
        .old = extractNumber (text$, "targets [" + string$ (.i) + "] =")
        .new = if change = 1 then value else .old + value fi
        .limited += abs (.new) > 1
        Set target: .time, max (-1, min (1, .new)), muscle$
    endfor
    appendInfoLine: muscle$, if change = 1 then " is set to " else " is shifted by " fi, value,
    ... if .limited then ", as far as its limit allows." else "." fi
endproc

# Praat's sound starts with a thump as the lungs squeeze, so it is cut and faded as evosynth does.
procedure synthesise
    selectObject: artword, speaker
    .raw = To Sound: 22050, extractNumber (result$, """oversampling"":"), 0, 0, 0, 0, 0, 0, 0, 0, 0
    .high_pass = extractNumber (result$, """high_pass"":")
    if .high_pass <> undefined
        .filtered = Filter (stop Hann band): 0, .high_pass, 15
        removeObject: .raw
        .raw = .filtered
    endif
    Extract part: trim, end, "rectangular", 1, "no"
    Rename: stem$ + "_" + muscle$
    Subtract mean
    Formula: "self * sin (pi / 2 * min (1, (x - xmin) / 0.01, (xmax - x) / 0.01)) ^ 2"
    Scale peak: 0.9
    removeObject: .raw
endproc
