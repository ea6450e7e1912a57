# shellcheck shell=bash
{ echo id,fee; seq 21000 | sed 's/.*/&,5/'; echo 21001,0.4; } > pay.csv
printf 'region,units\nnorth,12\nsouth,7\nwest,3\nTotal,22\n' > sales.csv
printf 'id,name,pay\n1,Ana,900\n2,Lee, Chen,1000\n3,Bo,950\n4,Di,980\n' > staff.csv
printf 'town,pop\nLyon,5\nOrl\351ans,3\n' > towns.csv
