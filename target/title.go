package target

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// Title is what a target's members know of it and its replicas do not.
type Title struct {
	Name string `cbor:"1,keyasint"`
	Kind Kind   `cbor:"2,keyasint"`
	// Invited and Media are set where the target departs from its kind.
	Invited Rights `cbor:"3,keyasint,omitzero"`
	Media   string `cbor:"4,keyasint,omitempty"`
	// Topic is what the owner says that the target is about. Only readers are told it.
	Topic string `cbor:"5,keyasint,omitempty"`
	// Owner is where a join notice goes that the target itself cannot keep. Only
	// readers are told it.
	Owner keys.Address `cbor:"10,keyasint,omitempty"`
	// Rotating is set in a target that was closed in order to get a successor.
	Rotating bool `cbor:"11,keyasint,omitempty"`
	// Follows is set in that successor.
	Follows Descent `cbor:"12,keyasint,omitzero"`
	// Past goes with it. Only readers are told it.
	Past Past `cbor:"13,keyasint,omitzero"`
	// Heir is set in an open target that was transferred. That agent has its name now.
	Heir keys.Domain `cbor:"19,keyasint,omitempty"`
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

// A title with the longest name and topic has room for all that a rotation adds.
const (
	maxName        = 900
	maxSealedTitle = 3072
)

func (s SealedTitle) check() error {
	if len(s) == 0 || len(s) == 2 && len(s[0]) <= maxSealedTitle && len(s[1]) <= maxSealedTitle {
		return nil
	}
	return errors.New("a title of the wrong size")
}

// SealTitle hides a title from all but members. It needs both secrets.
func (a *Access) SealTitle(title Title) (SealedTitle, error) {
	if !a.Owns() {
		return nil, ErrNotOwner
	}
	title.Name = strings.ToValidUTF8(title.Name, "\uFFFD") // or no member could decode it
	if len(title.Name) > maxName {
		return nil, fmt.Errorf("a name of %d bytes; the limit is %d", len(title.Name), maxName)
	}
	if err := CheckTopic(title.Topic); err != nil {
		return nil, err
	}
	forReaders := a.Read.Cipher("title").Seal(codec.Encode(title), a.ID[:])
	title.Topic, title.Owner, title.Past = "", "", Past{}
	sealed := SealedTitle{a.Post.Cipher("title").Seal(codec.Encode(title), a.ID[:]), forReaders}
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
	if err = codec.Decode(plain, &title); CheckTopic(title.Topic) != nil {
		title.Topic = "" // The rest still says how the target goes on.
	}
	return title, err
}
