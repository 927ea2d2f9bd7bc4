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

func TestWhatBringsInAQuotationDoesNotTellTheAuthorsTimeZone(t *testing.T) {
	for _, added := range []string{
		"On 2027-01-01 10:00, k3f9@ask.invalid wrote:",
		"On 1/1/27 10:00 AM, Anonymous wrote:",
		"Am 01.01.27 um 10:00 schrieb Bob Keeper:",
		"Anonymous <k3f9@ask.invalid> writes:",
		"On Fri, Jan 1, 2027 at 10:00 AM Anonymous <\nk3f9@ask.invalid> wrote:",
		"> On 1 Jan 2027, at 10:00, Anonymous <k3f9@ask.invalid> wrote:",
		"From: Anonymous <k3f9@ask.invalid>\nSent: Friday, January 1, 2027 10:00 AM\nTo: Bob Keeper\nSubject: Question: When?",
	} {
		check.Equal(t, added, unsigned("On 2027-05-01 at 9:00.\n"+added+"\n> When?", "bob@b.example"), "On 2027-05-01 at 9:00.\n> When?")
	}
	for _, typed := range []string{
		"At 10:30, since you ask:\n> When?",
		"On 2027-05-01 at 9:00.\nYou ask:\n> When?",
		"Who: Alcoholics Anonymous\nWhere: the hall\nWhen: 19:00",
	} {
		check.Equal(t, "what was typed", unsigned(typed, "bob@b.example"), typed)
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
