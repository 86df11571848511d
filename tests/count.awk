# Adds up the test cases in CTest's log, from the closing lines of cmocka and pytest. A program that
# failed and named no case, as when it crashed, counts as one failure.
/^\[  PASSED  \] [0-9]+ test/ { passed += $4 }
/^\[  FAILED  \] .*[0-9]+ test\(s\)/ { failed_here += ($4 ~ /^[0-9]+$/) ? $4 : $5 }
/^\[  SKIPPED \] .*[0-9]+ test\(s\)/ { skipped += ($4 ~ /^[0-9]+$/) ? $4 : $5 }
/^[0-9]+ [a-z]+.* in [0-9.]+s/ {
    for (i = 1; i < NF; i += 2) {
        if ($(i + 1) ~ /^passed/) passed += $i
        if ($(i + 1) ~ /^(failed|error)/) failed_here += $i
        if ($(i + 1) ~ /^skipped/) skipped += $i
    }
}
/^Test (Passed|Failed)\.$/ {
    failed += (failed_here == 0 && $2 == "Failed.") ? 1 : failed_here
    failed_here = 0
}
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }
