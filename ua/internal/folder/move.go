package folder

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/shelf"
)

// ErrNotFetched means that a large message must first be read with [reading.Body].
var ErrNotFetched = errors.New("its body has not been fetched")

// MoveAll leaves messages in one folder, which it makes if need be.
func (s Tx) MoveAll(ids []tism.ID, to string) error {
	folder := s.MakeFolder(to).ID
	for _, id := range ids {
		m, err := s.Message(id)
		if err != nil {
			return err
		}
		s.Gather(m, folder)
		if err := s.filed(m, folder); err != nil {
			return err
		}
	}
	return nil
}

// Pair is a copy, and what was made of it.
type Pair struct{ From, To shelf.Number }

// Placing puts a copy, or a copy of it, in a folder.
type Placing func(shelf.Tx, shelf.Message, shelf.Copy, shelf.FolderID) shelf.Copy

// Transfer places copies in another folder, all of them or none. It fetches the
// bodies that keeping them takes.
func Transfer(ctx context.Context, d *device.Device, from shelf.FolderID, numbers []shelf.Number, to shelf.FolderID, place Placing) (pairs []Pair, _ error) {
	for {
		var lacking tism.ID
		err := d.UpdateFull(func(tx device.Tx) error {
			s := On(d, tx)
			if _, err := WithID(tx, to); err != nil {
				return err
			}
			var placed []shelf.Message
			pairs, placed = s.transfer(from, numbers, to, place)
			// Only now, since accepting a sender takes their other mail out of Requests.
			for _, m := range placed {
				if err := s.filed(m, to); err != nil {
					lacking = m.ID
					return err
				}
			}
			return nil
		})
		if !errors.Is(err, ErrNotFetched) {
			return pairs, err
		}
		if _, err := reading.Body(ctx, d, lacking); err != nil || !d.Bodies.Has(lacking) {
			return nil, errors.Join(ErrNotFetched, err)
		}
	}
}

// MoveFrom moves the copies of messages that are in one folder, a few at a time.
func MoveFrom(ctx context.Context, d *device.Device, from, to string, ids []tism.ID) error {
	for some := range slices.Chunk(ids, step) {
		var source, destination shelf.Folder
		numbers, err := device.ViewFull(d, func(s device.Tx) (_ []shelf.Number, err error) {
			if source, err = Existing(s, from); err == nil {
				destination, err = Existing(s, to)
			}
			return numbersIn(s, source.ID, some), err
		})
		if err == nil && source.ID != destination.ID {
			_, err = Transfer(ctx, d, source.ID, numbers, destination.ID, shelf.Tx.Move)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// transfer also returns the messages, as they were.
func (s Tx) transfer(from shelf.FolderID, numbers []shelf.Number, to shelf.FolderID, place Placing) (pairs []Pair, placed []shelf.Message) {
	for _, n := range numbers {
		if m, c, ok := s.Numbered(from, n); ok {
			pairs, placed = append(pairs, Pair{n, place(s.Tx.Tx, m, c, to).Number}), append(placed, m)
		}
	}
	return pairs, placed
}

// filed does what follows from the user's having put a message, as it was, in a folder.
func (s Tx) filed(was shelf.Message, in shelf.FolderID) error {
	if slices.Contains([]shelf.FolderID{shelf.Requests, shelf.Refused, shelf.Junk, shelf.Trash, "spam"}, in) {
		return nil
	}
	if sender := was.Sender(); was.In(shelf.Requests) && s.Trust(sender) == people.Verified {
		s.Welcome(sender.Address)
	}
	if in == shelf.Sent && !was.In(shelf.Sent) {
		s.replaceTwin(was)
	}
	if !s.Expiring(was.ID) {
		return nil
	}
	if was.Size > tism.MaxSmall && !s.bodies.Has(was.ID) {
		return fmt.Errorf("%.10s would expire with its mailbox, and %w", was.ID, ErrNotFetched)
	}
	s.Keep(was)
	return nil
}

// replaceTwin takes out of Sent the copy that sending left of a message, once a
// mail client has put its own there.
func (s Tx) replaceTwin(saved shelf.Message) {
	if sent, c, ok := s.SentTwin(saved); ok && s.deletable(sent.ID) == nil {
		s.Drop(sent, c)
	}
}
