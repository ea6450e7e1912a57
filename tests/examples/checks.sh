# shellcheck shell=bash
printf 'sold\n2025-03-03 09:00:00-08:00\n2025-03-03 18:30:00-08:00\n' >tills.csv
