# Makes a Sound for each row of a comma-separated table whose columns are named after muscles.
# A muscle without a column stays at 0, and other columns are ignored. Lungs falls from 0.15 to 0
# over the first 0.1 s. Fitted genes only give their vowel with the speaker they were fitted for.
# From a terminal, with full paths, since Praat looks for others beside this script:
#     Praat 6: praat --run synthesise_genes.praat TABLE Fitted 0.5 FOLDER
#     Praat 7: praat --FULL-TRUST --run synthesise_genes.praat TABLE Fitted 0.5 FOLDER

form Synthesise from a table of genes
    sentence Table_file
    comment Male, Female, Child, the path of a Speaker file, or Fitted for a results.csv from evosynth:
    sentence Speaker Male
    positive Duration_(s) 0.5
    comment Leave the folder empty to keep the Sounds in the list only.
    sentence Output_folder
endform

if duration < 0.2
    exitScript: "The duration must be at least 0.2 s, because the voice takes 0.1 s to start."
endif
muscles$ = " Interarytenoid Cricothyroid Vocalis Thyroarytenoid PosteriorCricoarytenoid
... LateralCricoarytenoid Stylohyoid Sternohyoid Thyropharyngeus LowerConstrictor MiddleConstrictor
... UpperConstrictor Sphincter Hyoglossus Styloglossus Genioglossus UpperTongue LowerTongue
... TransverseTongue VerticalTongue Risorius OrbicularisOris LevatorPalatini TensorPalatini Masseter
... Mylohyoid LateralPterygoid Buccinator "
table = Read Table from comma-separated file: table_file$
rows = Get number of rows
columns = Get number of columns
found = 0
for column to columns
    label$ = Get column label: column
    if index (muscles$, " " + label$ + " ")
        found += 1
        muscle$ [found] = label$
    endif
endfor
if found = 0
    exitScript: "No column of ", table_file$, " is named after a muscle."
endif

for row to rows
    path$ = speaker$
    if speaker$ = "Fitted"
        # A token that failed has no sound, and so no speaker.
        path$ = object$ [table, row, "wav"]
        if endsWith (path$, ".wav")
            folder$ = left$ (table_file$, max (rindex (table_file$, "/"), rindex (table_file$, "\")))
            path$ = folder$ + (path$ - ".wav") + ".Speaker"
        else
            path$ = ""
        endif
    endif
    if path$ <> ""
        @synthesise: row, path$
    endif
endfor
removeObject: table

procedure synthesise: .row, .speaker$
    .file$ = output_folder$ + "/row_" + string$ (.row) + ".wav"
    if output_folder$ <> "" and fileReadable (.file$)
        exitScript: .file$, " already exists; choose another folder."
    endif
    .times# = {0, 0.01, 0.1, duration}
    .lungs# = {0.15, 0.135, 0, 0}
    if .speaker$ = "Male" or .speaker$ = "Female" or .speaker$ = "Child"
        .body = Create Speaker: "speaker", .speaker$, "2"
        .oversampling = if .speaker$ = "Child" then 60 else 25 fi
    else
        .body = Read from file: .speaker$
        # Sound must not cross the upper fold within one time step.
        .text$ = readFile$ (.speaker$)
        .thickness = extractNumber (mid$ (.text$, index (.text$, "upperCord"), 200), "thickness =")
        .oversampling = max (25, ceiling (1.05 * 353 / (22050 * .thickness)))
        # Pitch follows the breath, so take that of the fit if its Artword is there.
        .fitted$ = (.speaker$ - ".Speaker") + ".Artword"
        if fileReadable (.fitted$)
            .end = extractNumber (readFile$ (.fitted$), "totalTime =")
            Read from file: .fitted$
            for .i to 3
                .lungs# [.i] = Get target: .times# [.i], "Lungs"
            endfor
            .last = Get target: .end, "Lungs"
            .lungs# [4] = .lungs# [3] + (.last - .lungs# [3]) * (duration - 0.1) / max (.end - 0.1, 0.01)
            Remove
        endif
        # It also shifts a little with the oversampling.
        .recipe$ = (.speaker$ - ".Speaker") + ".praat"
        if fileReadable (.recipe$)
            .oversampling = extractNumber (readFile$ (.recipe$), "To Sound: 22050,")
        endif
    endif
    .artword = Create Artword: "row_" + string$ (.row), duration
    for .i to 4
        Set target: .times# [.i], .lungs# [.i], "Lungs"
    endfor
    for .i to found
        .activity = number (object$ [table, .row, muscle$ [.i]])
        if .activity = undefined or abs (.activity) > 1
            exitScript: muscle$ [.i], " in row ", .row, " must be a number between -1 and 1."
        endif
        Set target: 0, .activity, muscle$ [.i]
        Set target: duration, .activity, muscle$ [.i]
    endfor
    plusObject: .body
    To Sound: 22050, .oversampling, 0, 0, 0, 0, 0, 0, 0, 0, 0
    Rename: "row_" + string$ (.row)
    Subtract mean
    Scale peak: 0.9
    if output_folder$ <> ""
        createDirectory: output_folder$
        Save as WAV file: .file$
    endif
    removeObject: .body, .artword
endproc
