package wire_test

import (
	"bytes"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

func announcement(name, text string) wire.Announcement {
	return wire.Announcement{
		Name: wire.OpenName{Name: "notes", Domain: "a.example"}, Time: 1,
		Attrs: filter.Attrs{"target": filter.String(name), "text": filter.String(text)},
	}
}

func TestOnlyASoundCircularVerifies(t *testing.T) {
	signer, other, longest := keys.NewSecret().Signer(), keys.NewSecret().Signer(), strings.Repeat("x", wire.MaxAnnouncedText)
	sign := func(a wire.Announcement) wire.Circular {
		c, _ := a.Sign(signer, keys.NewSecret())
		return c
	}
	sound, withdrawal := announcement("notes@a.example", longest).Sign(signer, keys.NewSecret())
	a := check.Must(sound.Verify())(t)
	check.Equal(t, "the withdrawal's ID", withdrawal.ID(), a.ID)

	changed, squatting, boasting := sound, sound, sound
	changed.Text = bytes.Replace(sound.Text, []byte("xx"), []byte("xy"), 1)
	squatting.Key, squatting.Signature = other.Public(), other.Sign("announcement", sound.Text)
	a.Verified = true
	boasting.Text = codec.Encode(a)
	boasting.Signature = signer.Sign("announcement", boasting.Text)
	for what, c := range map[string]wire.Circular{
		"changed": changed, "with another's ID": squatting, "verified by its own word": boasting,
		"too long": sign(announcement("notes@a.example", longest+"x")), "of two targets": sign(announcement("notes@b.example", "")),
	} {
		check.Equal(t, "one that is "+what+" is refused", check.Err(c.Verify()) != nil, true)
	}
}

func FuzzCircular(f *testing.F) {
	f.Add(codec.Encode(announcement("notes@a.example", "text")))
	f.Fuzz(func(t *testing.T, text []byte) {
		if a, err := (wire.Circular{Text: text}).Read(); err == nil && !bytes.Equal(codec.Encode(a), text) {
			t.Errorf("%x has two encodings", text)
		}
	})
}
