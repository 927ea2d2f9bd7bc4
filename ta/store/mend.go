package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// judge says what a flaw in the file amounts to, and what can be done about it.
func (s *Store) judge(flaw kv.Flaw, f *findings) {
	text, key := fmt.Sprintf("%s: %s", File, flaw), flaw.Key
	var loss wire.Loss
	switch {
	case key == nil:
	case flaw.Table == string(tisms):
		loss.TISM = tism.ID(key)
		text += fmt.Sprintf(": message %s", loss.TISM)
	case flaw.Table == string(entries):
		loss.Entry = target.EntryID(key)
		text += fmt.Sprintf(": entry %s", loss.Entry)
	default:
		text += ": " + spell(key)
	}
	lost := loss.TISM != tism.ID{} || loss.Entry != target.EntryID{}
	switch {
	case flaw.Mendable():
		if f.Mendable++; lost {
			text += s.whose(loss)
		}
		f.fault("%s", text)
	case lost:
		s.lose(f, loss, text)
	case key != nil && flaw.Table == kv.ListsTable:
		f.derived(func(tx *tx) { tx.relist(target.ID(key)) }, "%s", text)
	// The audit then finds that the count is wrong.
	case key != nil && flaw.Table == string(usage):
		f.derived(func(tx *tx) { usage.Delete(tx.Tx, key) }, "%s", text)
	case key != nil && flaw.Table == string(backlogs):
		f.derived(func(tx *tx) { backlogs.Delete(tx.Tx, key) }, "%s", text)
	default:
		f.fault("%s", text)
	}
}

// spell shows a key by the name or domain that it starts with, or else in hex.
func spell(key kv.Key) string {
	word, _, ended := bytes.Cut(key, []byte{0})
	if ended && len(word) > 1 && !bytes.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return string(word)
	}
	return fmt.Sprintf("%.32x", []byte(key))
}

// lose notes a fault that only a copy from elsewhere puts right.
func (s *Store) lose(f *findings, loss wire.Loss, text string) {
	f.fault("%s%s", text, s.whose(loss))
	f.Replaceable++
	f.losses = append(f.losses, loss)
}

func (s *Store) whose(loss wire.Loss) string {
	w, _ := read(s, func(tx *tx) (Wound, error) { return tx.woundOf(loss), nil })
	if len(w.Accounts) == 0 {
		return ""
	}
	const most = 10
	var names []string
	for _, name := range w.Accounts[:min(most, len(w.Accounts))] {
		names = append(names, string(name))
	}
	if len(w.Accounts) > most {
		names = append(names, fmt.Sprint(len(w.Accounts)-most, " more"))
	}
	return ", held for " + strings.Join(names, ", ")
}

// relist builds a target's list afresh from its events.
func (tx *tx) relist(id target.ID) {
	tx.lists.Clear(id)
	for _, e := range events.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if entries.Has(tx.Tx, e.Entry[:]) {
			tx.lists.Add(id, contentlist.ID(e.Entry))
		}
	}
}

// Depth is how much a mending looks at.
type Depth bool

// FileOnly reads the database's pages and checksums, and Thorough all that [Store.Check] does.
const (
	FileOnly Depth = false
	Thorough Depth = true
)

// Mend puts right what needs nothing from elsewhere, and records a [Wound] for what
// does. Its findings are those from before that, but for the bytes that it corrected.
func (s *Store) Mend(ctx context.Context, depth Depth) (wire.Findings, error) {
	s.mending.Lock()
	defer s.mending.Unlock()
	s.flawed.Store(false)
	corrected, left, err := s.inspector.Mend(ctx)
	if err != nil {
		return wire.Findings{}, err
	}
	var done findings
	for _, flaw := range corrected {
		s.judge(flaw, &done)
	}
	f := new(findings)
	for _, flaw := range left {
		s.judge(flaw, f)
	}
	// A count that was unreadable is now absent, and takes an audit to work out.
	if rebuilt := len(f.remedies) > 0; depth == Thorough || rebuilt {
		if err = s.treat(f, &done); err == nil && rebuilt {
			left, err = s.inspector.Inspect(ctx)
		}
		if err != nil {
			return wire.Findings{}, err
		}
		f = s.examine(ctx, left)
	}
	if err = ctx.Err(); err == nil {
		err = s.treat(f, &done)
	}
	f.Mends, f.Mended = done.Faults, done.Damage
	return f.Findings, cmp.Or(err, f.unfinished)
}

// treat acts on findings, and notes in done the faults that are gone.
func (s *Store) treat(f, done *findings) error {
	for _, r := range f.remedies {
		if err := s.change(r.change); err != nil {
			return fmt.Errorf("mending what is derived (%s): %w", r.what, err)
		}
		done.fault("%s", r.what)
	}
	for _, loss := range f.losses {
		if _, err := Do(s, noteLoss(loss)); err != nil {
			return err
		}
	}
	return nil
}

// Flawed reports whether a read has met damage in the file since the last mending began.
func (s *Store) Flawed() bool { return s.flawed.Load() }

// Chunk is that of [Store.Bodies] or [Config.Crates]. If it fails for a body that should
// be whole, the error is [wire.Unavailable], and unless that is [ErrUnreached] the next
// [Store.CheckSuspects] reads that body.
func (s *Store) Chunk(id tism.ID, envelope tism.Envelope, index int) ([]byte, error) {
	data, err := s.readChunk(id, envelope, index)
	if err == nil || errors.Is(err, ErrUnreached) || index < 0 || index >= len(envelope.Chunks) {
		return data, err
	}
	if body, _ := s.Body(id); !body.Whole {
		return nil, err
	}
	// It may have become whole only just now.
	if data, err = s.readChunk(id, envelope, index); err == nil || errors.Is(err, ErrUnreached) {
		return data, err
	}
	s.suspects.Store(id, true)
	return nil, wire.Unavailable.Errorf("the copy of this message at %s is damaged, and another is being sought; try again later, or tell its operator", s.config.Domain)
}

// CheckSuspects records a [Wound] for each body of which a chunk could not be read,
// and returns the findings that are new.
func (s *Store) CheckSuspects(ctx context.Context) (wire.Findings, error) {
	var f findings
	for key := range s.suspects.Range {
		id := key.(tism.ID)
		s.suspects.Delete(id)
		if known, _ := read(s, func(tx *tx) (bool, error) { return wounds.Has(tx.Tx, woundKey(wire.Loss{TISM: id})), nil }); known {
			continue
		}
		if loss, cause := s.checkBody(ctx, id); cause != nil && !errors.Is(cause, ErrUnreached) && ctx.Err() == nil {
			s.lose(&f, loss, fmt.Sprintf("the body of message %s is damaged (%v)", id, cause))
		}
	}
	return f.Findings, s.treat(&f, &f)
}
