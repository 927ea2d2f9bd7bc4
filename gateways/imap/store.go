package imap

import (
	"iter"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/ua"
)

func (s *session) Store(_ *imapserver.FetchWriter, set imap.NumSet, store *imap.StoreFlags, _ *imap.StoreOptions) error {
	return s.reply(s.store(set, store))
}

// store passes over copies that have gone (RFC 2180 section 4.2.4).
func (s *session) store(set imap.NumSet, store *imap.StoreFlags) error {
	flags, err := parseFlags(store.Flags)
	if err != nil {
		return err
	}
	change := ua.FlagChange{Add: flags, Replace: store.Op == imap.StoreFlagsSet}
	if store.Op == imap.StoreFlagsDel {
		change = ua.FlagChange{Remove: flags}
	}
	named, err := s.resolveToChange(set)
	if err != nil {
		return err
	}
	f, numbers := s.selected, view.Numbers(named)
	f.Expect(numbers, change)
	if err := s.confirm(s.agent.ChangeFlags(f.id, numbers, change)); err != nil || store.Silent {
		return err
	}
	if err := s.update(); err != nil {
		return err
	}
	return s.tellAllFlags(roaring.Values(named))
}

func (s *session) tellAllFlags(numbers iter.Seq[uint32]) error {
	for n := range numbers {
		c, _ := s.selected.Copy(ua.Number(n))
		s.selected.Told(c)
		if err := s.tellFlags(c); err != nil {
			return err
		}
	}
	return nil
}

// Expunge leaves it to Poll to tell the client, which is told nothing of a CLOSE.
func (s *session) Expunge(_ *imapserver.ExpungeWriter, set *imap.UIDSet) error {
	if s.selected == nil {
		return nil
	}
	var named imap.UIDSet
	if set != nil {
		named = *set
	}
	among, err := s.resolveToChange(named)
	if err != nil {
		return s.reply(err)
	}
	doomed := s.selected.Deleted()
	if set != nil {
		doomed.And(among)
	}
	if doomed.IsEmpty() {
		return nil
	}
	return s.confirm(s.agent.Expunge(s.selected.id, view.Numbers(doomed)))
}
