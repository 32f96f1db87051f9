# Reads the Sound, Artword and Speaker of an evosynth result, and says how near it came to its target.

form Open an evosynth result
    comment The folder that holds result.json:
    sentence Folder
    boolean Draw_the_vocal_tract 1
    boolean Play 1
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

speaker = Read from file: folder$ + "/vowel.Speaker"
artword = Read from file: folder$ + "/vowel.Artword"
if draw_the_vocal_tract
    # An Articulation is the muscles' state at one moment.
    articulation = To Art (slice): extractNumber (result$, """trim"":")
    plusObject: speaker
    Draw
    removeObject: articulation
endif
Read from file: folder$ + "/vowel.wav"
if play
    Play
endif
