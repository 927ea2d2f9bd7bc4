package letter

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

type expectation struct {
	Subject     string
	SearchWord  string `json:"search_word"`
	Attachments []string
}

func sample(t fataler, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

func expectations(t fataler) map[string]expectation {
	t.Helper()
	var all map[string]expectation
	if err := json.Unmarshal([]byte(sample(t, "expected.json")), &all); err != nil || len(all) == 0 {
		t.Fatalf("%d expectations, with error %v", len(all), err)
	}
	return all
}

func oneSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestSamples(t *testing.T) {
	savedAs := map[string]func(string) string{
		"sent":  func(m string) string { return m },
		"LF":    func(m string) string { return strings.ReplaceAll(m, "\r\n", "\n") },
		"CR":    strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace,
		"BOM":   func(m string) string { return "\ufeff" + m },
		"mbox":  func(m string) string { return "From oda@example.org Mon Mar 11 09:11:00 2024\n" + m },
		"both":  func(m string) string { return "\ufeffFrom - Mon Mar 11 09:11:00 2024\r\n" + m },
		"blank": func(m string) string { return "\r\n\r\n" + m },
	}
	for name, want := range expectations(t) {
		for way, save := range savedAs {
			t.Run(name+"/"+way, func(t *testing.T) {
				message := save(sample(t, name))
				got := show(t, message)
				if got.Subject != want.Subject || !strings.Contains(got.text, want.SearchWord) || !slices.Equal(got.names(), want.Attachments) {
					t.Errorf("got %+v, want %+v", got, want)
				}
				summary, err := Summarise(strings.NewReader(message))
				if err != nil || !reflect.DeepEqual(summary.Header, got.Header) || !strings.HasPrefix(oneSpaced(got.text), oneSpaced(summary.Preview)) {
					t.Errorf("Summarise gave %+v, %v for %+v", summary, err, got)
				}
			})
		}
	}
}

func TestSampleDetails(t *testing.T) {
	for name, want := range map[string]string{
		"01-raw-8bit-headers.eml":   "Hélène Varnier <helene@example.org>",
		"02-legacy-charsets.eml":    "Božena Švětlík <bozena@example.org>",
		"03-split-encoded-word.eml": "Renée Falkor <renee@example.org>",
	} {
		if got := show(t, sample(t, name)).From; len(got) != 1 || got[0].String() != want {
			t.Errorf("%s is from %v, want %s", name, got, want)
		}
	}
	groups := show(t, sample(t, "05-group-addresses.eml"))
	if want := []Mailbox{{"Mira Solvang", "mira@example.org"}, {"Dunmore, Ivo", "ivo@example.org"}, {"", "tomas@example.org"}}; groups.To != nil || !slices.Equal(groups.Cc, want) {
		t.Errorf("groups gave To %v and Cc %v", groups.To, groups.Cc)
	}
	if date := show(t, sample(t, "07-odd-date.eml")).Date; !date.Equal(time.Date(2024, 6, 4, 13, 7, 0, 0, time.UTC)) {
		t.Errorf("the odd date is %v", date)
	}
	if label := show(t, sample(t, "13-base64-padding.eml")).files[0].content; label != "Shelf 4, bay 2, box 19." {
		t.Errorf("padding in mid-stream gave %q", label)
	}
}

func TestSamplesArrivingSlowly(t *testing.T) {
	for name := range expectations(t) {
		var got shown
		message := sample(t, name)
		err := Read(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(message))), got.visitor())
		if want := show(t, message); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for name := range expectations(f) {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, message string) {
		got := show(t, message)
		summary, err := Summarise(strings.NewReader(message))
		if err != nil || summary.Subject != got.Subject || len([]rune(summary.Preview)) > previewLength {
			t.Fatalf("Summarise gave %+v, %v for %+v", summary, err, got)
		}
		// Whatever arrives can be answered.
		answer := Reply(got.Header)
		var out strings.Builder
		if _, err := (Draft{Header: answer}).WriteTo(&out); err != nil {
			t.Fatal(err)
		}
		if back := show(t, out.String()); len(answer.Subject) < maxField/2 && back.Subject != answer.Subject {
			t.Fatalf("the subject %q came back as %q", answer.Subject, back.Subject)
		}
	})
}
