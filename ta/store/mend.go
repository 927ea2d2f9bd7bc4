package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/audit"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// judge says what a flaw in the file amounts to, and what can be done about it.
func (s *Store) judge(flaw kv.Flaw, f *audit.Findings) {
	text, key := fmt.Sprintf("%s: %s", File, flaw), flaw.Key
	var loss wire.Loss
	switch {
	case key == nil:
	case flaw.Table == string(tables.TISMs):
		loss.TISM = tism.ID(key)
		text += fmt.Sprintf(": message %s", loss.TISM)
	case flaw.Table == string(tables.Entries):
		loss.Entry = target.EntryID(key)
		text += fmt.Sprintf(": entry %s", loss.Entry)
	default:
		text += ": " + audit.Spell(key)
	}
	lost := loss.TISM != tism.ID{} || loss.Entry != target.EntryID{}
	switch {
	case flaw.Mendable():
		if f.Mendable++; lost {
			text += s.whose(loss)
		}
		f.Fault("%s", text)
	case lost:
		s.lose(f, loss, text)
	case key != nil && flaw.Table == kv.ListsTable:
		f.Derived(func(tx *tables.Tx) { audit.Relist(tx, target.ID(key)) }, "%s", text)
	// The audit then finds that the count is wrong.
	case key != nil && flaw.Table == string(tables.Usage):
		f.Derived(func(tx *tables.Tx) { tables.Usage.Delete(tx.Tx, key) }, "%s", text)
	case key != nil && flaw.Table == string(tables.Backlogs):
		f.Derived(func(tx *tables.Tx) { tables.Backlogs.Delete(tx.Tx, key) }, "%s", text)
	default:
		f.Fault("%s", text)
	}
}

// lose notes a fault that only a copy from elsewhere puts right.
func (s *Store) lose(f *audit.Findings, loss wire.Loss, text string) {
	f.Fault("%s%s", text, s.whose(loss))
	f.Replaceable++
	f.Losses = append(f.Losses, loss)
}

func (s *Store) whose(loss wire.Loss) string {
	w, _ := Read(s, func(tx *tables.Tx) (tables.Wound, error) { return woundOf(tx, loss), nil })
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

// Depth is how much a mending looks at.
type Depth bool

// FileOnly reads the database's pages and checksums, and Thorough all that [Store.Check] does.
const (
	FileOnly Depth = false
	Thorough Depth = true
)

// Mend puts right what needs nothing from elsewhere, and records a [tables.Wound] for what
// does. Its findings are those from before that, but for the bytes that it corrected.
func (s *Store) Mend(ctx context.Context, depth Depth) (wire.Findings, error) {
	s.mending.Lock()
	defer s.mending.Unlock()
	s.flawed.Store(false)
	corrected, left, err := s.inspector.Mend(ctx)
	if err != nil {
		return wire.Findings{}, err
	}
	var done audit.Findings
	for _, flaw := range corrected {
		s.judge(flaw, &done)
	}
	f := new(audit.Findings)
	for _, flaw := range left {
		s.judge(flaw, f)
	}
	// A count that was unreadable is now absent, and takes an audit to work out.
	if rebuilt := len(f.Remedies) > 0; depth == Thorough || rebuilt {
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
	return f.Findings, cmp.Or(err, f.Unfinished)
}

// treat acts on findings, and notes in done the faults that are gone.
func (s *Store) treat(f, done *audit.Findings) error {
	for _, r := range f.Remedies {
		if err := s.change(r.Change); err != nil {
			return fmt.Errorf("mending what is derived (%s): %w", r.What, err)
		}
		done.Fault("%s", r.What)
	}
	for _, loss := range f.Losses {
		if _, err := Do(s, noteLoss(loss)); err != nil {
			return err
		}
	}
	return nil
}

// Flawed reports whether a read has met damage in the file since the last mending began.
func (s *Store) Flawed() bool { return s.flawed.Load() }
