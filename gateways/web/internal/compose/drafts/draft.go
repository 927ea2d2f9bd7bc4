// Package drafts keeps mail that is being written in a browser.
//
// A draft has a working copy on this machine's disk, sealed under a secret of the account's
// device. Saving its text writes one small file, and each attachment is written once. Now and
// then it is filed: sealed whole into the Drafts folder, in the place of its last copy there.
// A working copy that has been filed can be thrown away, and made again from the folder.
package drafts

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// The bounds on a draft.
const (
	// MaxFiles and MaxAttached bound the attachments of one draft, in number and in bytes.
	MaxFiles          = 100
	MaxAttached int64 = 256 << 20
	// MaxText bounds its text, and MaxLine each of its other fields.
	MaxText = 1 << 20
	MaxLine = 64 << 10
)

// Key names a draft, an attachment or a browser's tab. It is fit for a file's name.
type Key string

const keyLength = 26

var keyPattern = regexp.MustCompile(`^[a-z0-9]{26}$`)

// NewKey returns one that nothing has.
func NewKey() Key { return Key(strings.ToLower(rand.Text())[:keyLength]) }

// KeyOf returns the same key for the same words.
func KeyOf(words ...string) Key {
	return Key(keys.Sum("web draft key", codec.Encode(words)).String()[:keyLength])
}

// ParseKey reads one that a browser has sent.
func ParseKey(text string) (Key, error) {
	if !keyPattern.MatchString(text) {
		return "", wire.NotFound.Errorf("this address names no draft; it may have been cut short")
	}
	return Key(text), nil
}

// Fields are what the user types.
type Fields struct{ To, Cc, Bcc, Subject, Text string }

func (f Fields) sum() keys.Hash { return keys.Sum("web draft fields", codec.Encode(f)) }

func (f Fields) check() error {
	if len(f.Text) > MaxText {
		return wire.TooLarge.Errorf("the text may be %s, and this is longer; attach it as a file", humanize.IBytes(MaxText))
	}
	if max(len(f.To), len(f.Cc), len(f.Bcc), len(f.Subject)) > MaxLine {
		return wire.TooLarge.Errorf("the subject and each list of recipients may be %s; shorten them", humanize.IBytes(MaxLine))
	}
	return nil
}

// Origin is what a draft answers or passes on.
type Origin struct {
	// Answers is zero if the message that InReplyTo names is not here.
	Answers    tism.ID
	InReplyTo  string
	References []string
	Forwards   tism.ID
}

// Draft is a working copy.
type Draft struct {
	Key    Key
	Fields Fields
	Origin Origin
	Files  []File
	// Stamp is that of the edit which gave the fields.
	Stamp Stamp
	Saved time.Time

	// Copies are the last few that it has had in the Drafts folder, and Filed the sum of
	// what is in the last.
	Copies  []tism.ID
	Filed   keys.Hash
	FiledAt time.Time

	// Leaving is set while it is being sent. If it is found so, nobody knows how that ended.
	Leaving bool
	// End is set once it has been sent or discarded. It then has nothing else but its stamp.
	End *End
}

// End is what a browser is told if it asks again.
type End struct {
	Sent       bool
	Next, Note string
	// Fields is the sum of those that it had.
	Fields keys.Hash
}

// Size returns that of its attachments.
func (d Draft) Size() (size int64) {
	for _, f := range d.Files {
		size += f.Size
	}
	return size
}

func (d Draft) sum() keys.Hash {
	parts := []string{d.Fields.sum().String()}
	for _, f := range d.Files {
		parts = append(parts, string(f.Key))
	}
	return keys.Sum("web draft", codec.Encode(parts))
}

// Unfiled reports whether it has anything that the Drafts folder lacks.
func (d Draft) Unfiled() bool { return d.End == nil && d.Filed != d.sum() }

// Due returns when it should next be filed. That is later for a larger one, so that typing
// beside an attachment costs the server no more than a trickle.
func (d Draft) Due() time.Time {
	const least, bytesPerSecond = 15 * time.Second, 32 << 10
	return d.FiledAt.Add(least + time.Duration((d.Size()+int64(len(d.Fields.Text)))/bytesPerSecond)*time.Second)
}
