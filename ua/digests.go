package ua

import (
	"example.org/ums/ua/internal/digest"
	"example.org/ums/ua/internal/replica"
)

// ErrNewReaders is what [Agent.Follow] says until the user has agreed to show a
// source's posts to people who may not be able to read the source.
var ErrNewReaders = digest.ErrNewReaders

// Follow has one of the user's digests take every post of a source, by reference
// and once, whenever any of their devices syncs. A post that the source removes is
// taken out again, for good.
func (a *Agent) Follow(name, source string, agreed bool) error {
	return a.changeDigest(name, source, func(s session, t, from replica.Held) error { return digest.Follow(s.Tx, t, from, agreed) })
}

// Unfollow stops the taking. What was taken stays until its source removes it.
func (a *Agent) Unfollow(name, source string) error {
	return a.changeDigest(name, source, func(s session, t, from replica.Held) error { return digest.Unfollow(s.Tx, t, from) })
}

func (a *Agent) changeDigest(name, source string, change func(s session, t, from replica.Held) error) error {
	return a.updateFull(func(s session) error {
		t, err := s.findTarget(name)
		if err != nil {
			return err
		}
		from, err := s.findTarget(source)
		if err != nil {
			return err
		}
		return change(s, t, from)
	})
}

// Sources returns the targets that a digest follows, by name.
func (a *Agent) Sources(name string) ([]Target, error) {
	return viewFull(a, func(s session) (all []Target, _ error) {
		t, err := s.findTarget(name)
		if err != nil {
			return nil, err
		}
		for _, source := range digest.Sources(s.Tx, t) {
			all = append(all, s.describeTarget(source))
		}
		return all, nil
	})
}
