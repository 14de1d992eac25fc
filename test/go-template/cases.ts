/** The data that every case sees. */
export const DATA = {
  name: 'orders-db',
  text: 'héllo wörld 😀',
  empty: '',
  none: null,
  yes: true,
  no: false,
  zero: 0,
  three: 3,
  half: 2.5,
  million: 1e6,
  bytes: 8589934592,
  ports: [3306, 33060],
  words: ['b', 'a', 'c', 'a'],
  mixed: [1, 'x', null, true, { k: [] }],
  nothing: [],
  limits: { cpu: '2', memory: '4Gi', nested: { deep: 1, off: false } },
  blank: {},
};

const lines = (text: string) => text.trim().split('\n');

/** Templates that render in Go. */
export const RENDERING = [
  'a \t\r\n{{- 1 -}}\r\n\t b {{-3}} {{- /* c */ -}} d {{/* e\n }} */}} f\u00a0{{- 2\n-}}\u00a0',
  '{{ list\n 1\r\n 2\n}} {{ `a\r\n"\\n}}` }} }} { { {{ "}}" }}',
  ...lines(String.raw`
{{ .million }} {{ .bytes }} {{ .three }} {{ 999999.0 }} {{ 0.0001 }} {{ 0.00001 }} {{ 1e21 }} {{ -0.0 }} {{ .ports }}
{{ .none }} {{ index . "absent" }} {{ .mixed }} {{ .limits }} {{ print .none }} {{ html .none }}
{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b101 }} {{ 1_000 }} {{ 0x1p-2 }} {{ .5 }} {{ 1. }} {{ +7 }} {{ 0xe }} {{ -0x1e | typeOf }}
{{ 'a' }} {{ '\n' }} {{ '\xff' }} {{ '😀' }} {{ '\'' }} {{ 1i }} {{ 1.5-2e3i }} {{ 9223372036854775807 }}
{{ "\a\t\x41\101\u00e9\U0001F600\"\\" }} {{ "\xc3\xa9" | len }} {{ "\xff" | quote }}
{{ if .zero }}a{{ else if .nothing }}b{{ else if .blank }}c{{ else if .half }}d{{ else }}e{{ end }}
{{ with .empty }}a{{ else with .limits }}{{ .cpu }}{{ $.name }}{{ else }}c{{ end }}
{{ with $x := .none }}a{{ else }}{{ $x }}{{ .three }}{{ end }}
{{ range $i, $w := .words }}{{ if eq $w "a" }}{{ continue }}{{ end }}{{ $i }}{{ $w }}{{ if eq $i 2 }}{{ break }}{{ end }},{{ end }}
{{ range $k, $v := .limits }}{{ $k }}={{ $v }};{{ end }}{{ range .none }}a{{ else }}b{{ end }}
{{ range 3 }}{{ . }}{{ typeOf . }}{{ end }}{{ range $i := add 1 1 }}{{ typeOf $i }}{{ end }}{{ range -1 }}a{{ else }}b{{ end }}
{{ range 2 }}a{{ range 0 }}{{ else }}{{ break }}{{ end }}b{{ range 0 }}{{ else }}{{ continue }}{{ end }}c{{ end }}
{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ $x = 3 }}{{ end }}{{ $x }}{{ range .words }}{{ $x = . }}{{ end }}{{ $x }}
{{ $i := 0 }}{{ $w := 0 }}{{ range $i, $w = .words }}{{ end }}{{ $i }}{{ $w }}{{ ($y := 4) }}{{ $y }}
{{ define "down" }}{{ . }}{{ if gt . 0 }}{{ template "down" sub $ 1 }}{{ end }}{{ end }}{{ template "down" 3 }}
{{ block "shown" .limits }}{{ .cpu }}{{ end }}{{ define "bare" }}{{ . }}{{ end }}{{ define "bare" }} {{ end }}{{ template "bare" }}
{{ (index .mixed 4).k }} {{ (.limits).nested.deep }} {{ (dict "a" 0).a | default 1 | }}
{{ and 1 0 (fail "x") }} {{ or 0 "" .name (fail "x") }} {{ 5 | and 1 }} {{ or .none nil }} {{ not .blank }}
{{ eq 1 (int64 1) }} {{ eq .three 3.0 }} {{ eq .none "a" }} {{ eq .none nil }} {{ eq .limits nil }} {{ eq 3 1 2 3 }} {{ lt "😀" "\uffff" }} {{ lt -1 (index "a" 0) }}
{{ len .text }} {{ index .text 1 }} {{ index . "limits" "nested" "deep" }} {{ index (split "," "a") "_5" | quote }}
{{ print 1 2 "a" 3 nil nil }} {{ println 1 "a" }} {{ html "<a href='x'>\"&\x00" }} {{ js "a='b'<\n\u2028é\\" }} {{ urlquery "a b&é/~*" 1 }}
{{ printf "%d %s %5.1f|%-6s|%06d %x %q %v %T %%" .three 1 .half "é" -42 "hi" .text .ports .ports }}
{{ printf "%.0f %.0f %.1f %.2f %.3g %e %g %8.3v %#v %#v" 2.5 3.5 0.25 1.005 1234.5 .bytes .million 3.14159 .mixed (splitList "," "a,b") }}
{{ printf "%[2]d %[1]d %d|%*d|%-*d|%.*f|%[9]d|%!|%" 1 2 }} {{ printf "%d" 1 "a" nil }} {{ printf "%d %d" 1 }}
{{ div .bytes 1024 }} {{ mul 9223372036854775807 2 }} {{ add 9007199254740992 1 }} {{ div -7 2 }} {{ mod -7 2 }} {{ max 1 "7" .half }} {{ min 3 .none }}
{{ int "010" }} {{ int "0x10" }} {{ int "8.0" }} {{ int "8.5" }} {{ int " 1" }} {{ int64 -2.9 }} {{ int true }} {{ atoi "010" }} {{ float64 "1e3" }} {{ toDecimal "0777" }}
{{ addf 0.1 0.2 }} {{ mulf .bytes 0.75 }} {{ divf 2 3 }} {{ divf -1 3e10 }} {{ subf 1 0.9 }} {{ add1f "1.5" }} {{ maxf 1 2.5 }} {{ minf 1 2.5 }}
{{ round 123.555555 3 }} {{ round -2.4 0 }} {{ round 2.3 0 0.2 }} {{ round 1234 -2 }} {{ ceil 1.1 }} {{ floor "-1.1" }}
{{ until 3 }} {{ until 2.0 }} {{ until -2 }} {{ untilStep 10 1 -4 }} {{ seq 3 }} {{ seq 0 }} {{ seq 1 2 6 }} {{ seq 5 2 1 }} {{ until 2 | typeOf }}
{{ upper "straße é" }} {{ lower "ΟΔΟΣ İ" }} {{ title "a-b c_d éa 1a" }} {{ untitle "Ab Cd" }} {{ swapcase "aB cD" }} {{ initials "ab cd" }}
{{ camelcase "http_server-x" }} {{ camelcase "_a__b_" }} {{ snakecase "HTTPServer2xxOk" }} {{ kebabcase "Duration2m3s http2 a.B" }}
{{ trim " \ta\u0085" }} {{ trimAll "😀$" "$😀a$" }} {{ trimPrefix "a" "aab" }} {{ trimSuffix "" "ab" }} {{ nospace "a b\tc" }}
{{ trunc 3 .text }} {{ trunc -4 .text }} {{ trunc 2 .text | b64enc }} {{ substr 1 3 .text }} {{ substr -1 1 "ab" }} {{ abbrev 7 .name }} {{ abbrevboth 5 10 "1234 5678 9123" }}
{{ wrap 5 "aaa bbbbbbb c d" }} {{ wrapWith 3 "|" "aaaaaaa b" }} {{ repeat 2 "ab" }} {{ indent 2 "a\nb\n" }} {{ nindent 1 "" }}
{{ quote .none .three "a\"\n" }} {{ squote 1 nil }} {{ cat "a" nil 1 }} {{ replace "" "-" "é😀" }} {{ replace "a" "$&" "aba" }} {{ plural "a" "b" 2 }}
{{ join "," .mixed }} {{ splitList "" "é😀" }} {{ splitList "," "" | len }} {{ splitn "," 2 "a,b,c" }} {{ sortAlpha .mixed }} {{ toStrings .ports | toJson }}
{{ default "d" .zero }} {{ .none | default 1 }} {{ empty .blank }} {{ coalesce .none 0 "x" }} {{ all 1 0 }} {{ any 0 1 }} {{ ternary 1 2 .no }}
{{ append .words 1 }} {{ prepend .nothing 1 }} {{ first .nothing }} {{ last .words }} {{ rest .nothing | toJson }} {{ initial .words }} {{ reverse .words }}
{{ uniq (list 1 1 1.0 (add 1) "1" (list) (list)) }} {{ without .words "a" }} {{ has 3306 .ports }} {{ has 3306.0 .ports }} {{ has 1 .none }} {{ compact .mixed }}
{{ slice .words 1 3 }} {{ slice .nothing }} {{ concat .words .ports }} {{ chunk 3 .words }} {{ mustFirst .words }}
{{ dict "a" 1 2 nil "odd" }} {{ get .limits "x" | quote }} {{ hasKey . "none" }} {{ hasKey . "constructor" }} {{ hasKey (index . "x") "a" }} {{ keys .limits | sortAlpha }}
{{ pick .limits "cpu" "x" }} {{ omit .limits "cpu" }} {{ pluck "cpu" .limits .blank }} {{ dig "nested" "deep" 0 .limits }} {{ dig "a" "b" "d" . }} {{ values (dict "a" 1) }}
{{ $n := .limits.nested }}{{ $c := deepCopy .limits }}{{ $_ := set $n "__proto__" 1 }}{{ $_ := unset .limits "cpu" }}{{ .limits }} {{ $c }}
{{ merge (dict "cpu" "" "nested" (dict "deep" 2 "x" 1)) .limits }} {{ mergeOverwrite .limits (dict "cpu" "" "nested" (dict "deep" nil)) }} {{ .limits }}
{{ mustToRawJson . }} {{ toPrettyJson .mixed }} {{ toJson "<\u2028\b\x7f>" }} {{ toJson (list 1e21 1e-7 1e20 -0.0 9007199254740993) }} {{ mustFromJson "[1000000]" }}
{{ b64enc .text }} {{ b64dec "/+8=" | sha256sum }} {{ b32enc "abc" }} {{ b32enc .text | b32dec }} {{ sha1sum .text }} {{ adler32sum .text }}
{{ regexMatch "^o.*b$" .name }} {{ regexMatch "(" "" }} {{ regexFind "[0-9]+" "a12b3" }} {{ regexFindAll "a*" "baab" -1 | toJson }} {{ regexFindAll "x" "a" -1 | toJson }}
{{ regexReplaceAll "(?P<n>a)(b)?" "ab a" "$2$n-$1x" }} {{ regexReplaceAllLiteral "a*" "baab" "$1" }} {{ regexSplit "," "a,b,," 3 | toJson }} {{ regexQuoteMeta "1.2+[a]" }}
{{ semverCompare ">=8.0.30 <9" "8.4" }} {{ semverCompare "^1" "1.2.0-rc.1" }} {{ $v := semver "v1.2-a+b" }}{{ $v }} {{ $v.Minor }} {{ $v.IncPatch }} {{ semver "1.3" | $v.Compare }} {{ gt $v.Major 0 }}
{{ base "/a/b/" }} {{ base "" }} {{ dir "/a/b/" }} {{ dir "a" }} {{ clean "a//b/../../../c/" }} {{ ext "/a.b/.cnf" }} {{ isAbs "/a" }}
{{ urlParse "MySQL://u%41:p%40@[::1]:3306/a%20b?x=1#f" }} {{ urlParse "mailto:a@b" }} {{ urlParse "a/b" }} {{ urlJoin (dict "scheme" "s3" "host" "h" "path" "a b" "userinfo" "u:p") }}
{{ typeOf .three }} {{ typeOf (len "") }} {{ typeOf .limits }} {{ kindOf .none }} {{ kindIs "slice" .words }} {{ typeIs "string" 1 }} {{ deepEqual .blank dict }}
{{ duration "3725" }} {{ duration 5 }} {{ durationRound "49h10m" }} {{ dateInZone "Mon Jan _2 2006 002 3:04:05.000PM Z07:00" 1700000000 "UTC" }}
{{ $t := mustToDate "2006-01-02T15:04:05Z07:00" "2024-02-29T23:59:01.5+05:30" }}{{ $t | dateModify "-1.5h" | toPrettyJson }} {{ unixEpoch $t }} {{ $t.UTC }} {{ $t.Year }}
`),
];

/** Templates that Go refuses, with the message that Sluice gives. */
export const FAILING: [template: string, message: string][] = [
  [
    '{{ eq .three 3 }}',
    't:1:4: eq: incompatible types for comparison: float64 and int; numbers in the data are floats',
  ],
  ['{{ lt .none 1 }}', 'incompatible types for comparison: <nil> and int'],
  ['{{ eq .words .words }}', 'non-comparable type []interface {}'],
  ['{{ until (add 1 2) }}', 'expected int; got int64'],
  ['{{ repeat .three "a" }}', 't:1:11: wrong type for value; expected int; got float64'],
  ['{{ repeat 1.5 "a" }}', 'expected int; got float64'],
  ['{{ .none | upper }}', 'upper: wrong type for value; expected string; got <nil>'],
  ['{{ hasKey (split "," "a") "_0" }}', 'got map[string]string'],
  ['{{ hasKey .none "a" }}', 'expected map[string]interface {}; got <nil>'],
  ['{{ set (index . "x") "a" 1 }}', 'assignment to entry in nil map'],
  ['{{ sub 1 }}', 'wrong number of args for sub: want 2 got 1'],
  ['a\r\n\r\n  {{ div 1 0 }}', 't:3:6: div: division by zero'],
  ['{{ index .ports 2 }}', 'index out of range: 2'],
  ['{{ index .ports .zero }}', 'cannot index slice/array with type float64'],
  ['{{ .none.a }}', "can't evaluate field a in nil"],
  ['{{ .name 1 }}', 'name is not a method but has arguments'],
  ['{{ range .three }}{{ end }}', "range can't iterate over a float64"],
  ['{{ template "absent" }}', 'template "absent" not defined'],
  ['{{ 9223372036854775808 }}', 'overflows int'],
  ['{{ fail "too small" }}', 't:1:4: fail: too small'],
  ['{{ if false }}{{ nope }}{{ end }}', 't:1:18: function "nope" not defined'],
  ['{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}', 'undefined variable "$x"'],
  ['\n{{ if 1 }}', 't:2:4: {{if}} has no {{end}}'],
  ['a {{ 1', 't:1:3: unclosed action'],
  ['{{ .my-key }}', 't:1:7: bad character "-"'],
  ['{{/* a */ }}', 'comment ends before closing delimiter'],
  ['{{ break }}', '{{break}} outside {{range}}'],
  ['{{ "\\d" }}', 'invalid escape'],
];
