package ua

import (
	"errors"
	"fmt"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/shelf"
)

// ErrNotFetched means that a large message must first be read with [Agent.Body].
var ErrNotFetched = errors.New("its body has not been fetched")

// Move leaves messages in one folder, which it makes if need be. Moving one out
// of Requests accepts its sender, and moving one out of a target whose messages
// expire keeps it, unless it goes where unwanted mail goes. Keeping may fail with
// [ErrNotFetched].
func (a *Agent) Move(to Folder, ids ...tism.ID) error {
	to, err := ParseFolder(string(to))
	if err != nil {
		return err
	}
	return a.changeMany(ids, func(s session, some []tism.ID) error {
		folder := s.MakeFolder(string(to)).ID
		for _, id := range some {
			m, err := s.Message(id)
			if err != nil {
				return err
			}
			s.Gather(m, folder)
			if err := a.filed(s, m, folder); err != nil {
				return err
			}
		}
		return nil
	})
}

// filed does what follows from the user's having put a message, as it was, in a folder.
func (a *Agent) filed(s session, was shelf.Message, in FolderID) error {
	if slices.Contains([]FolderID{shelf.Requests, shelf.Refused, shelf.Junk, shelf.Trash, "spam"}, in) {
		return nil
	}
	if sender := was.Sender(); was.In(shelf.Requests) && s.Trust(sender) == Verified {
		s.Welcome(sender.Address)
	}
	if in == shelf.Sent && !was.In(shelf.Sent) {
		a.replaceTwin(s, was)
	}
	if !s.Expiring(was.ID) {
		return nil
	}
	if was.Size > tism.MaxSmall && !a.device.Bodies.Has(was.ID) {
		return fmt.Errorf("%.10s would expire with its mailbox, and %w", was.ID, ErrNotFetched)
	}
	s.Keep(was)
	return nil
}

// replaceTwin takes out of Sent the copy that sending left of a message, once a
// mail client has put its own there.
func (a *Agent) replaceTwin(s session, saved shelf.Message) {
	if sent, c, ok := s.SentTwin(saved); ok && a.deletable(s, sent.ID) == nil {
		s.Drop(sent, c)
	}
}

// Remove deletes all of the user's copies of messages, on all their devices, and
// frees the quota. In a target that is not theirs, the post stays for everyone else.
func (a *Agent) Remove(ids ...tism.ID) error {
	return a.changeMany(ids, a.remove)
}

// RemoveFrom is Remove for the copies in one folder. Those elsewhere stay.
func (a *Agent) RemoveFrom(name Folder, ids ...tism.ID) error {
	return a.changeMany(ids, func(s session, some []tism.ID) error {
		f, err := s.existingFolder(name)
		if err != nil {
			return err
		}
		var numbers []Number
		for _, id := range some {
			m, _ := s.Message(id)
			for _, c := range m.Copies {
				if c.Folder == f.ID {
					numbers = append(numbers, c.Number)
				}
			}
		}
		return a.drop(s, f.ID, numbers, func(shelf.Copy) bool { return true })
	})
}

func (a *Agent) remove(s session, ids []tism.ID) error {
	for _, id := range ids {
		if err := a.deletable(s, id); err != nil {
			return err
		}
	}
	s.Delete(ids)
	return nil
}

func (a *Agent) deletable(s session, id tism.ID) error {
	if !s.Sending(id) {
		return nil
	}
	if t, _ := s.TISM(id); t.Large() && !a.device.Bodies.Has(id) {
		return fmt.Errorf("%.10s is still waiting to be passed on, and the server has the only copy; sync first, or `ums outbox cancel` it", id)
	}
	return nil
}

// drop deletes the chosen ones of some copies, and each message with its last.
func (a *Agent) drop(s session, folder FolderID, numbers []Number, chosen func(shelf.Copy) bool) error {
	for _, n := range numbers {
		m, c, ok := s.Numbered(folder, n)
		if !ok || !chosen(c) {
			continue
		}
		if err := a.deletable(s, m.ID); err != nil && m.Last() {
			return err
		}
		s.Drop(m, c)
	}
	return nil
}

// step is how many messages one transaction changes, where it need not be all.
const step = 500

// changeMany checks that messages exist, and then changes them in transactions
// that are short however many they are.
func (a *Agent) changeMany(ids []tism.ID, change func(session, []tism.ID) error) error {
	for _, each := range []func(session, []tism.ID) error{session.haveAll, change} {
		if err := inSteps(a, ids, each); err != nil {
			return err
		}
	}
	return nil
}

func inSteps[T any](a *Agent, all []T, change func(session, []T) error) error {
	for some := range slices.Chunk(all, step) {
		if err := a.updateFull(func(s session) error { return change(s, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (s session) haveAll(ids []tism.ID) error {
	for _, id := range ids {
		if _, err := s.Message(id); err != nil {
			return err
		}
	}
	return nil
}
