package sheet

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.org/ums/internal/check"
	"example.org/ums/ua/catalog/internal/cell"
)

const (
	clean = `author,title,price,first edition,published
John Steinbeck,"Grapes of Wrath, The",1350.5,true,1939-04-14
Émile Zola,Germinal,12,false,1885-03-02
`
	books = `author="John Steinbeck" first_edition=true price=1350.5 published=1939-04-14 title="Grapes of Wrath, The"
author="Émile Zola" first_edition=false price=12 published=1885-03-02 title="Germinal"`
	german = `Author;Title;Price;First Edition;Published
John Steinbeck;Grapes of Wrath, The;1.350,50 €;WAHR;14.04.1939
Émile Zola;Germinal;12,00 €;FALSCH;02.03.1885
`
	jsonLines = `{"author":"John Steinbeck","title":"Grapes of Wrath, The","price":1350.5,"First Edition":true,"published":"1939-04-14"}
{"author":"Émile Zola","title":"Germinal","price":12.0,"first_edition":false,"published":"1885-03-02","isbn":null}
`
)

func read(t *testing.T, text string, options Options) (records, notes string) {
	t.Helper()
	s := check.Must(Read([]byte(text), options))(t)
	var lines []string
	for _, attrs := range s.Records {
		lines = append(lines, attrs.String())
	}
	return strings.Join(lines, "\n"), strings.Join(s.Notes, "\n")
}

func with(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestEveryWayOfSavingGivesTheSameRecords(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	header, _, _ := strings.Cut(clean, "\n")
	for name, saved := range map[string]string{
		"clean":                 clean,
		"semicolons":            german,
		"tabs":                  with(german, ";", "\t"),
		"bars":                  with(german, ";", " | "),
		"BOM and CRLF":          "\uFEFF" + with(clean, "\n", "\r\n"),
		"CR":                    with(clean, "\n", "\r"),
		"UTF-16":                check.Sure(utf16.String(with(german, ";", "\t", "\n", "\r\n"))),
		"late UTF-8":            strings.Repeat("Books ", 500) + "\n" + clean,
		"separate accents":      with(clean, "É", "E\u0301", "n S", "n\u00A0S"),
		"header spelling":       with(clean, "author,", " AUTHOR , ", "first edition", "First-Edition "),
		"title":                 "Our books\n\n" + clean,
		"padded title":          "Our books,,,,\n,,,,\n" + clean,
		"title with commas":     "Books, maps, prints\nStock, 2024\n" + german,
		"export details":        "Exported,2024-01-31\nBy,Ann\n" + clean,
		"groups of columns":     "Book,,Sale,Edition,History\n" + clean,
		"declared separator":    "sep=;\n" + german,
		"empty rows":            with(clean, "\nÉ", "\n\n  \n,,,,\nÉ") + ",,,,\n\n",
		"empty columns":         "," + with(clean, "\n", ",,\n,"),
		"header again":          with(clean, "\nÉ", "\n"+header+"\nÉ"),
		"units and totals":      with(clean, "\nJ", "\n,,EUR,,\nJ") + "Total,,1362.5,,\n",
		"code block":            "```csv\n" + clean + "```\n",
		"thousands":             with(clean, "1350.5", `"$1,350.50"`),
		"spaced thousands":      with(german, "1.350", "1\u202F350"),
		"day first":             with(clean, "1939-04-14", "14/04/1939", "1885-03-02", "02/03/1885"),
		"month first":           with(clean, "1939-04-14", "4/14/1939", "1885-03-02", "3/2/1885 12:00 AM"),
		"names of months":       with(clean, "1939-04-14", `"April 14th, 1939"`, "1885-03-02", "2. März 1885"),
		"other dates":           with(clean, "1939-04-14", "14-Apr-1939", "1885-03-02", "1885/3/2 01:00:00 +01:00"),
		"JSON Lines":            jsonLines,
		"JSON in UTF-16":        check.Sure(utf16.String(with(jsonLines, "\n", "\r\n\r\n"))),
		"JSON array":            "// books\n[\n" + with(jsonLines, "}\n", "},\n", `,"`, ",\n  \"") + "]",
		"all numbers in quotes": with(jsonLines, "12.0", `"12"`, "1350.5", `"1350.50"`),
		"a number in quotes":    with(jsonLines, "12.0", `"12"`),
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := read(t, saved, Options{})
			check.Equal(t, "records", got, books)
		})
	}
}

func TestColumnsAreReadWhole(t *testing.T) {
	for _, c := range []struct{ saved, want, note string }{
		{"w,x\n1.250,a", `w=1.25 x="a"`, ""},
		{"w;x\n1.250;a\n1.250,5;b", "w=1250 x=\"a\"\nw=1250.5 x=\"b\"", ""},
		{"w;p\n1,250;0,5", "p=0.5 w=1.25", ""},
		{"w,p\n\"1,250\",0.5", "p=0.5 w=1250", ""},
		{"a,b\n01/02/2024,1/31/2024", "a=2024-01-02 b=2024-01-31", ""},
		{"p\n1,5\n2,5", "p=1.5\np=2.5", ""},
		{"p\n(1.5)\n2.5-\n−3.5\n-４.５", "p=-1.5\np=-2.5\np=-3.5\np=-4.5", ""},
		{"n;p\na;Fr. 1’350.50\nb;Fr. 9.–\nc;12,-", "n=\"a\" p=1350.5\nn=\"b\" p=9\nn=\"c\" p=12", `without the "Fr."`},
		{"n,p\na,\"$1,350 \"\nb, $-   ", "n=\"a\" p=1350\nn=\"b\" p=0", `without the "$"`},
		{"zip\n01067\n10115\n80331", "zip=\"01067\"\nzip=\"10115\"\nzip=\"80331\"", "row 2: zip is text"},
		{"n,p\na,1\nb,2\na,1.0\na,1", "n=\"a\" p=1\nn=\"b\" p=2", "row 4: it is the same as row 2, and equal records are offered once (2 left out)"},
		{"n,car\na,Golf\nb,Golf\nc,911", "car=\"Golf\" n=\"a\"\ncar=\"Golf\" n=\"b\"\ncar=\"911\" n=\"c\"", ""},
		{"isbn\n0140186409\n9780140186406", "isbn=\"0140186409\"\nisbn=\"9780140186406\"", "row 2: isbn is text"},
		{"title\n1984\nDune\nNone\nRFC 822", "title=\"1984\"\ntitle=\"Dune\"\ntitle=\"None\"\ntitle=\"RFC 822\"", ""},
		{"name\nZoé", `name="Zoé"`, ""},
		{"n,p\na,n/a\nb,#DIV/0!\nc,3", "n=\"a\"\nn=\"b\"\nn=\"c\" p=3", ""},
		{"n,tags\na,x;y;z\nb,x;y;z", "n=\"a\" tags=\"x;y;z\"\nn=\"b\" tags=\"x;y;z\"", ""},
		{"n\tm\tp\n12\" single\t\t3", `n="12\" single" p=3`, ""},
		{"n,m,p\na,b,1\nc\nd,e", "m=\"b\" n=\"a\" p=1\nn=\"c\"\nm=\"e\" n=\"d\"", ""},
		{"n,p\na,1\nb,free\nc,3", "n=\"a\" p=1\nn=\"b\" p=\"free\"\nn=\"c\" p=3", `row 3: in p, "free" is not a number`},
		{"date\n45000", "date=45000", "count of days"},
		{",n,p\n0,a,1", `n="a" p=1`, "row 2: column 1 has no name"},
		{"By,Ann\n\nn,p\na,1", `n="a" p=1`, "row 3: these are taken for the names"},
		{`{"zip":"12345","tags":["a",1],"size":{"cm":3}}`, `size_cm=3 tags="a, 1" zip="12345"`, "line 1: zip is text"},
		{"n,p\n", "", "no records"},
		{"n,p\na,1,\nb,2", "n=\"a\" p=1\nn=\"b\" p=2", ""},
		{"Our books\nn,m\na,b", `m="b" n="a"`, "row 2: these are taken for the names"},
		{"n,p\na,1\n\nb,free\nc,3", "n=\"a\" p=1\nn=\"b\" p=\"free\"\nn=\"c\" p=3", `row 4: in p, "free"`},
		{`{"v":1} {"v":"a"} {"v":"b"} {"v":true}`, "v=1\nv=\"a\"\nv=\"b\"\nv=true", ""},
	} {
		got, notes := read(t, c.saved, Options{})
		check.Equal(t, c.saved, got, c.want)
		if !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: the notes are %q, want %q", c.saved, notes, c.note)
		}
	}
}

func TestWhatIsAmbiguousNamesRowAndCause(t *testing.T) {
	for saved, want := range map[string]string{
		"Stock\n\nn,d\na,01/02/2024":            `row 4: in d, "01/02/2024" is ambiguous: it may be 1 February 2024 or 2 January 2024`,
		"d\n13/01/2024\n1/13/2024\n1/2/2024":    `row 4: in d, "1/2/2024" is ambiguous`,
		"n;p\na;7\nb;1.234":                     `row 3: in p, "1.234" is ambiguous: it may be 1.234 or 1234`,
		"n,p\na,\"1,234\"":                      `row 2: in p, "1,234" is ambiguous`,
		"n,d\na,14/04/39":                       `row 2: in d, "14/04/39" does not give the century`,
		"n,p\na,1\nb,12,5":                      "row 3: it has 3 cells, and row 1 names 2 columns",
		"n,p\na,1,5\nb,12,5":                    "row 2: it has 3 cells",
		"n,p\n\"a,1\nb,2":                       "row 2: a quote opens a cell and does not close it",
		"Price,price \n1,2":                     `row 1: columns 1 and 2 are both called "price"`,
		"n,m\na,b\nc,d, e":                      "row 3: it has 3 cells",
		"n,m\na, b,c\nd, e,f":                   "row 2: it has 3 cells",
		"n,p,remark\na,1,5,\nb,2,":              "row 2: it has 4 cells",
		"d\n2024-01-01\n31/02/2024\n2024-01-02": `row 3: in d, "31/02/2024" is not a date`,
		"p\n$1\n€2":                             `row 3: in p, "€2" is not in "$"`,
		"n,p\na,350\nb,cheap":                   `row 3: in p, "cheap" is not a number, as other values are; mend it, or keep the whole column as text with --text p`,
		"p\n1\nsold\nsold\nsold\n2":             `row 3: in p, "sold" is not a number`,
		"p\n1\n2\n3\nca. 300":                   `row 5: in p, "ca. 300" is not a number`,
		"p\n12.5\n05\n400":                      `row 3: in p, "05" looks like a code`,
		"n,p\r\na,1\r\n\xC9mile,2":              `row 3: "\xc9mile,2" is not text in UTF-8`,
		"\uFEFFn\n\xC9mile":                     `row 2: "\xc9mile" is not text in UTF-8`,
		"n\x00,\x00p\x00\n\x00":                 `row 1: "n\x00,\x00p" is not text in UTF-8`,
		"1,2\n3,4":                              "row 1: no row names the columns",
		"n,p\n" + strings.Repeat("x", 5000):     "row 2: ",
		"PK\x03\x04":                            "save it as CSV",
		"{\"a\":1}\n\n{\"a\":1,}":               "line 3: it is not valid JSON",
		"{\"a\":1}\n{\"a\":":                    "line 2: the object that begins here is not closed",
		"{\"a\":1}\n7":                          "line 2: it is not a JSON object",
		`{"a":1,"A":2}`:                         "line 1: two of its keys",
		`{"a":{"a":{"a":{"a":{"a":{"a":1}}}}}}`: "line 1: its objects are nested",
	} {
		if _, err := Read([]byte(saved), Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50q: got %v, want %s", saved, err, want)
		}
	}
}

func TestOptionsSettleWhatIsAmbiguous(t *testing.T) {
	got, _ := read(t, "P;D;Zip Code\n1.234;01/02/2024;12345", Options{cell.Styles{Decimal: cell.Comma, Dates: cell.MonthFirst}, []string{"zip code"}})
	check.Equal(t, "records", got, `d=2024-01-02 p=1234 zip_code="12345"`)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, german, jsonLines, "sep=;\n", "a\n(", ",\n,a\n1"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		if s, err := Read(saved, Options{}); err == nil {
			for _, attrs := range s.Records {
				check.OK(t, attrs.Check())
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	header, rows, _ := strings.Cut(german, "\n")
	saved := []byte(header + "\n" + strings.Repeat(rows, 50_000))
	b.SetBytes(int64(len(saved)))
	for b.Loop() {
		check.Must(Read(saved, Options{}))(b)
	}
}
