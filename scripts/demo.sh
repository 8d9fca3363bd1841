#!/bin/sh
# Shows spamsvm on the made-up mail in corpora/. It writes only to the directory that it is given.
set -eu
scratch=$1
export SPAMSVM_MODEL="$scratch/model"

show() { # WHAT IT IS FOR, then the arguments
    printf '\n# %s\n' "$1"
    shift
    echo "\$ spamsvm $*"
    spamsvm "$@"
}

file_in() { # FOLDER, then the names of the messages
    folder=$scratch/folders/$1
    shift
    mkdir -p "$folder"
    for name; do cp "corpora/ham/$name.eml" "$folder"; done
}

rm -rf "$scratch/model" "$scratch/folders"
file_in Work bozza-tesi draft-chapter meeting-minutes riunione seminar-room traduzione
file_in Code backup-report build-question parser-patch
file_in Family cena gita nonna shelf-photo sunday-lunch weekend-walk

show "Learn good mail and spam" train --ham corpora/ham --spam corpora/spam
show "Judge new mail" classify corpora/sample.mbox
show "Ask why" explain corpora/sample.mbox:2
show "Correct it: suppose that the sixth message is wanted" learn ham corpora/sample.mbox:6
show "See the correction hold" classify corpora/sample.mbox:6
show "Take it back" undo
show "Always let a sender through" senders allow @scuola.example.org
show "Learn your own folders" train --folders "$scratch/folders"
show "Sort good mail into them" sort corpora/sample.mbox:1 corpora/sample.mbox:3 corpora/sample.mbox:5
