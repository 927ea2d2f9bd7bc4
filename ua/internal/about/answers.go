package about

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/shelf"
)

// Answer is a person's answer.
type Answer struct {
	ID   wire.NoteID
	Text string
	// Message is its copy in the inbox, or zero if that is left to a later try.
	Message tism.ID
}

// Answers returns the channel on which each answer comes, once.
func (a *Asking) Answers() <-chan Answer { return a.answers }

// attend files each answer before it gives it, so that none depends on being shown.
func (a *Asking) attend() {
	given := map[wire.NoteID]bool{}
	for a.life.Err() == nil {
		page, trouble := wire.AttendNotes.Call(a.life, a.device.Home, a.pigeonhole)
		for _, n := range page {
			message, err := file(a.life, a.device, n)
			if err != nil && a.life.Err() == nil {
				trouble = err
				a.device.Warn(fmt.Errorf("an answer is not in your inbox yet, and waits at your server: %w", err))
			}
			if c, _, err := open(a.device.Self, n.Note); err == nil && !given[n.ID] {
				given[n.ID] = true
				select {
				case a.answers <- Answer{n.ID, c.Text, message}:
				case <-a.life.Done():
				}
			}
		}
		if trouble != nil {
			select {
			case <-a.life.Done():
			case <-time.After(firstPause):
			}
		}
	}
}

// Shown has an answer's message flagged as seen, so that it is not news twice. It must
// not follow Close.
func (a *Asking) Shown(answer Answer) {
	a.attending.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(a.life), patience)
		defer cancel()
		_ = a.flagSeen(ctx, answer.Message) // Failing that, it is unread.
	})
}

func (a *Asking) flagSeen(ctx context.Context, id tism.ID) error {
	if err := a.device.CatchUp(ctx); err != nil {
		return err
	}
	err := folder.ChangeMany(a.device, []tism.ID{id}, func(s folder.Tx, _ []tism.ID) error {
		m, _ := s.Message(id)
		for _, c := range slices.Clone(m.Copies) {
			m = s.ChangeFlags(m, c, shelf.FlagChange{Add: []shelf.Flag{shelf.Seen}})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.device.Publish(ctx)
}
