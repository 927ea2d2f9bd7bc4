package about

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

func TestWhatProgramsAddDoesNotNameTheAuthor(t *testing.T) {
	for text, want := range map[string]string{
		"In May.\r\n\r\n-- \r\nBob <bob@b.example>\r\n":                  "In May.",
		"Or June.\n\nOn Monday, Bob@B.example wrote:\n\n> In May.\n":     "Or June.\n\n\n> In May.",
		"Yes.\n> From: bob@b.example\n> Is it?":                          "Yes.\n> Is it?",
		"Write to bob@b.example\n> Who are you?":                         "Write to bob@b.example\n> Who are you?",
		"    indented\n--\nnot a signature\n> -- \n> nor this\nand on\n": "    indented\n--\nnot a signature\n> -- \n> nor this\nand on",
		"-- \nBob": "",
	} {
		check.Equal(t, text, unsigned(text, "bob@b.example"), want)
	}
}

func TestAStubsSizeTellsNothing(t *testing.T) {
	account := keys.Account(keys.NewSecret())
	empty := newKey(account, stub{})
	check.OK(t, empty.Check())
	for _, size := range []int{1, 23, 24, 250, 256, 5000} {
		long := strings.Repeat("x", size)
		check.Equal(t, "size", len(newKey(account, stub{long, long}).Stub), len(empty.Stub))
	}
}

func FuzzOpen(f *testing.F) {
	self := &replica.Self{Ring: keyring.Ring{Share: keyring.Share{Account: keys.Account{1}}}}
	key := newKey(self.Account, stub{})
	f.Add(pad(content{Text: "Why?", Back: key}, 1024))
	f.Add(pad(content{Text: "No way back."}, 1024))
	f.Fuzz(func(t *testing.T, plain []byte) {
		n := wire.KeptNote{Note: wire.Note{Stub: key.Stub, Sealed: check.Must(key.Key.Seal(noteLabel, plain, make([]byte, 32)))(t)}}
		if c, s, err := open(self, n.Note); err == nil {
			// One that opened and could not be written would hold up all the others.
			check.Must(written(n, c, s).WriteTo(new(strings.Builder)))(t)
		}
	})
}
