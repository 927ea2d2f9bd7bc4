package discover

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"example.org/ums/keys"
)

var (
	sample     = Record{Domain: "a.example", Key: keys.Secret{1}.Signer().Public(), Endpoints: []string{"a.example:1"}}
	sampleText = `{"version":1,"domain":"a.example","endpoints":["a.example:1"],"key":"` + sample.Key.String() + `"}`
)

func edited(from, to string) string { return strings.Replace(sampleText, from, to, 1) }

func padded(size int) string { return sampleText + strings.Repeat(" ", size-len(sampleText)) }

var goodDocuments = map[string]string{
	"plain":                sampleText,
	"unknown fields":       edited(`}`, `,"later":{"a":[1]},"KEY":7}`),
	"repeated field":       edited(`{`, `{"domain":"b.example",`),
	"saved on Windows":     byteOrderMark + sampleText + "\r\n",
	"as long as it may be": padded(maxDocument),
}

var badDocuments = map[string]struct{ text, hint string }{
	"empty":             {"", "not a JSON object"},
	"a web page":        {"<html>", "not a JSON object"},
	"text after it":     {sampleText + "{}", "not a JSON object"},
	"too long":          {padded(maxDocument + 1), "over 16384 bytes"},
	"null":              {"null", `"version" is missing`},
	"later version":     {`{"version":2,"key":{}}`, "version 2"},
	"another domain":    {edited(`"a.example"`, `"b.example\n"`), `about "b.example\n"`},
	"misspelt field":    {edited(`"key"`, `"Key"`), `"key" is missing`},
	"short key":         {edited(sample.Key.String(), "aa"), "public key"},
	"small-order key":   {edited(sample.Key.String(), keys.Public{}.String()), "public key"},
	"endpoints as text": {edited(`["a.example:1"]`, `"a.example:1"`), "wrong type"},
	"no endpoint":       {edited(`"a.example:1"`, ""), "0 endpoints"},
	"many endpoints":    {edited(`[`, `[`+strings.Repeat(`"b.example:1",`, maxEndpoints)), "17 endpoints"},
	"bad endpoint":      {edited(`:1"`, `\u001b"`), `"a.example\x1b" is not a host and port`},
}

func TestDecodeAccepts(t *testing.T) {
	for name, text := range goodDocuments {
		if got, err := decodeDocument([]byte(text), sample.Domain); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, bad := range badDocuments {
		if _, err := decodeDocument([]byte(bad.text), sample.Domain); err == nil || !strings.Contains(err.Error(), bad.hint) {
			t.Errorf("%s: got %v, want an error with %q", name, err, bad.hint)
		}
	}
}

func TestDocumentedExampleIsWhatWeServe(t *testing.T) {
	page, err := os.ReadFile("../../docs/discovery.md")
	if err != nil {
		t.Fatal(err)
	}
	served, err := encodeDocument(Record{Domain: "example.org", Key: sample.Key, Endpoints: []string{"ums.example.org:4642"}})
	if err != nil || !strings.Contains(string(page), string(served)) {
		t.Errorf("the page does not show this document (%v):\n%s", err, served)
	}
}

func FuzzDecodeDocument(f *testing.F) {
	for _, text := range goodDocuments {
		f.Add([]byte(strings.TrimSpace(text)))
	}
	for _, bad := range badDocuments {
		f.Add([]byte(strings.TrimSpace(bad.text)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := decodeDocument(data, sample.Domain)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("the error is not one clean line: %q", err)
			}
			return
		}
		encoded, err := encodeDocument(record)
		if err != nil {
			t.Fatalf("accepted %v, which cannot be served: %v", record, err)
		}
		if again, err := decodeDocument(encoded, sample.Domain); err != nil || !reflect.DeepEqual(again, record) {
			t.Fatalf("%v came back as %v, %v", record, again, err)
		}
	})
}
