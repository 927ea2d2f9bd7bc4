package target

import (
	"fmt"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Kind names a preset over the paper's dimensions. It is sealed in the title:
// no replica knows it, or needs to.
type Kind string

// The kinds.
const (
	Mailbox   Kind = "mailbox"
	Pager     Kind = "pager"
	Voicemail Kind = "voicemail"
	Fax       Kind = "fax"
	Room      Kind = "room"
	Live      Kind = "live"
	Group     Kind = "group"
	Blog      Kind = "blog"
	Forum     Kind = "forum"
	Digest    Kind = "digest"
)

// Preset is what a kind stands for.
type Preset struct {
	// Invited is what an invite usually gives.
	Invited  Rights
	Routine  tism.Routine
	Lifetime Lifetime
	// MaxSize bounds a body, if not zero.
	MaxSize int64
	// Media is the media type that every post carries, or its first half, if that is fixed.
	Media string
}

// Preset returns what the kind stands for, and whether it is known.
func (k Kind) Preset() (Preset, bool) {
	post, read, both := Rights{Post: true}, Rights{Read: true}, Rights{Post: true, Read: true}
	retractable := Lifetime{Retractable: true}
	preset, ok := map[Kind]Preset{
		Mailbox:   {Invited: post, Routine: tism.Keep},
		Pager:     {Invited: post, Routine: tism.Instant, MaxSize: 4 << 10},
		Voicemail: {Invited: post, Routine: tism.Keep, Media: "audio"},
		Fax:       {Invited: post, Routine: tism.Keep, Media: "image"},
		Room:      {Invited: both, Routine: tism.Instant, Lifetime: retractable},
		Live:      {Invited: both, Routine: tism.Instant, Lifetime: Lifetime{Unstored: true}},
		Group:     {Invited: both, Routine: tism.Flood, Lifetime: retractable},
		Blog:      {Invited: read, Routine: tism.Popular, Lifetime: retractable},
		Forum:     {Invited: both, Routine: tism.Pull, Lifetime: retractable},
		Digest:    {Invited: read, Routine: tism.Keep, Lifetime: retractable},
	}[k]
	return preset, ok
}

// ParseKind reads the name of a kind.
func ParseKind(text string) (Kind, error) {
	kind := Kind(strings.ToLower(text))
	if _, ok := kind.Preset(); !ok {
		return "", Kind(text).unknown()
	}
	return kind, nil
}

func (k Kind) unknown() error {
	return fmt.Errorf("%.40q is not a kind of target; try mailbox, pager, voicemail, fax, room, live, group, blog, forum or digest", string(k))
}

// Terms returns the first terms of a target with this preset.
func (p Preset) Terms(home keys.Domain) Terms {
	terms := Terms{Serial: 1, Home: home, Quorum: 1, Strategy: tism.Strategy{Routine: p.Routine}, MaxSize: p.MaxSize}
	if p.Invited.Read {
		terms.Listing = ReadersList
	}
	return terms
}
