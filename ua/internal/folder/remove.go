package folder

import (
	"fmt"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
)

// Remove deletes every copy of messages.
func (s Tx) Remove(ids []tism.ID) error {
	for _, id := range ids {
		if err := s.deletable(id); err != nil {
			return err
		}
	}
	s.Delete(ids)
	return nil
}

// RemoveFrom deletes the copies of messages that are in one folder.
func (s Tx) RemoveFrom(name string, ids []tism.ID) error {
	f, err := Existing(s.Tx, name)
	if err != nil {
		return err
	}
	return s.dropChosen(f.ID, numbersIn(s.Tx, f.ID, ids), func(shelf.Copy) bool { return true })
}

// numbersIn returns those of the copies that a folder has of some messages.
func numbersIn(s device.Tx, folder shelf.FolderID, ids []tism.ID) (numbers []shelf.Number) {
	for _, id := range ids {
		m, _ := s.Message(id)
		for _, c := range m.Copies {
			if c.Folder == folder {
				numbers = append(numbers, c.Number)
			}
		}
	}
	return numbers
}

// Expunge deletes those of some copies that have the flag [shelf.Deleted].
func (s Tx) Expunge(folder shelf.FolderID, numbers []shelf.Number) error {
	return s.dropChosen(folder, numbers, func(c shelf.Copy) bool { return shelf.Deleted.In(c.Flags) })
}

func (s Tx) deletable(id tism.ID) error {
	if !s.Sending(id) {
		return nil
	}
	if t, _ := s.TISM(id); t.Large() && !s.bodies.Has(id) {
		return fmt.Errorf("%.10s is still waiting to be passed on, and the server has the only copy; sync first, or `ums outbox cancel` it", id)
	}
	return nil
}

// dropChosen deletes the chosen ones of some copies, and each message with its last.
func (s Tx) dropChosen(folder shelf.FolderID, numbers []shelf.Number, chosen func(shelf.Copy) bool) error {
	for _, n := range numbers {
		m, c, ok := s.Numbered(folder, n)
		if !ok || !chosen(c) {
			continue
		}
		if err := s.deletable(m.ID); err != nil && m.Last() {
			return err
		}
		s.Drop(m, c)
	}
	return nil
}
