package target

import (
	"cmp"
	"errors"
	"strings"

	"example.org/ums/internal/codec"
)

// Title is what a target's members know of it and its replicas do not.
type Title struct {
	Name string `cbor:"1,keyasint"`
	Kind Kind   `cbor:"2,keyasint"`
	// Invited and Media are set where the target departs from its kind.
	Invited Rights `cbor:"3,keyasint,omitzero"`
	Media   string `cbor:"4,keyasint,omitempty"`
}

// Usual returns the rights that an invite gives unless others are asked for.
func (t Title) Usual() Rights {
	preset, _ := t.Kind.Preset()
	return cmp.Or(t.Invited, preset.Invited)
}

// Carries returns the media type, or its first half, that every post must have a
// part of. It is empty if any post will do.
func (t Title) Carries() string {
	preset, _ := t.Kind.Preset()
	return strings.TrimSuffix(cmp.Or(t.Media, preset.Media), "/")
}

// SealedTitle holds a title twice, under the post and under the read secret,
// since a member may have either alone.
type SealedTitle [][]byte

const maxSealedTitle = 1024

func (s SealedTitle) check() error {
	if len(s) == 0 || len(s) == 2 && len(s[0]) <= maxSealedTitle && len(s[1]) <= maxSealedTitle {
		return nil
	}
	return errors.New("a title of the wrong size; a name may have about 900 bytes")
}

// SealTitle hides a title from all but members. It needs both secrets.
func (a *Access) SealTitle(title Title) (SealedTitle, error) {
	if !a.Owns() {
		return nil, ErrNotOwner
	}
	title.Name = strings.ToValidUTF8(title.Name, "\uFFFD") // or no member could decode it
	plain := codec.Encode(title)
	sealed := SealedTitle{a.Post.Cipher("title").Seal(plain, a.ID[:]), a.Read.Cipher("title").Seal(plain, a.ID[:])}
	return sealed, sealed.check()
}

// OpenTitle reverses SealTitle. A target without a title gives the zero one.
func (a *Access) OpenTitle(sealed SealedTitle) (Title, error) {
	var title Title
	if err := sealed.check(); err != nil || len(sealed) == 0 {
		return title, err
	}
	secret, data := a.Read, sealed[1]
	if !a.Reads() {
		secret, data = a.Post, sealed[0]
	}
	plain, err := secret.Cipher("title").Open(data, a.ID[:])
	if err != nil {
		return title, err
	}
	err = codec.Decode(plain, &title)
	return title, err
}
