package maildir

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNames(t *testing.T) {
	for name, encoded := range map[string]string{"台北/日本語": "&U,BTFw-/&ZeVnLIqe-", "R&D": "R&-D", "Entwürfe": "Entw&APw-rfe", "😀": "&2D3eAA-"} {
		if EncodeName(name) != encoded || DecodeName(encoded) != name {
			t.Errorf("%q is %q, and %q is %q", name, EncodeName(name), encoded, DecodeName(encoded))
		}
	}
	for _, plain := range []string{"R&D", "R&D-2", "Q&AND-A", "Entwürfe", "&AC4-"} {
		if got := DecodeName(plain); got != plain {
			t.Errorf("%q became %q", plain, got)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a&é-&AOk-")
	f.Fuzz(func(t *testing.T, name string) {
		if got := DecodeName(EncodeName(name)); utf8.ValidString(name) && got != name {
			t.Errorf("%q came back as %q", name, got)
		}
	})
}

func TestFlags(t *testing.T) {
	k, err := ReadKeywords(strings.NewReader("0 work\n2 $Junk\n26 past\n-1 before\nnoise\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]string{
		"1.M2.host,S=5:2,FPSabc": {`\Flagged`, "$Forwarded", `\Seen`, "work", "$Junk"},
		"1.host,U=7;2,RT":        {`\Answered`, `\Deleted`},
		"1.host,S=5":             nil,
	} {
		if got := k.Flags(name); !slices.Equal(got, want) {
			t.Errorf("%s has %q", name, got)
		}
	}
	for i := range 24 {
		if !k.Learn(fmt.Sprint("k", i)) {
			t.Fatalf("no letter for keyword %d", i)
		}
	}
	if k.Learn("another") || !k.Learn("WORK") || !k.Learn(`\Seen`) {
		t.Error("a full table must take only what it knows")
	}
	if again, _ := ReadKeywords(bytes.NewReader(k.Bytes())); again != k {
		t.Errorf("%q came back as %q", k, again)
	}
	if got := k.Name("1.host:2,T", []string{"k0", `\Seen`, `\Draft`, "another"}); !strings.HasSuffix(got, "2,DSb") || strings.Count(got, "2,") != 1 {
		t.Errorf("the name is %q", got)
	}
}

// Whatever the keywords file and the name, the flags that are given are those that are read.
func FuzzFlags(f *testing.F) {
	f.Add("0 work\n26 past\n-1 before\n", "1.host,S=5:2,FPSabz")
	f.Fuzz(func(t *testing.T, file, name string) {
		k, err := ReadKeywords(strings.NewReader(file))
		if err != nil {
			return
		}
		k.Flags(name)
		if got := k.Flags(k.Name(name, []string{`\Seen`})); !slices.Contains(got, `\Seen`) || slices.ContainsFunc(got, func(flag string) bool { return !strings.EqualFold(flag, `\Seen`) }) {
			t.Errorf("the flags are %q", got)
		}
	})
}
