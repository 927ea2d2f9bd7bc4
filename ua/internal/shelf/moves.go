package shelf

import (
	"errors"
	"io"
	"math"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/transcript"
)

// TrailIn returns the notices in a post of type [people.MoveLetter].
func TrailIn(item target.Item, post target.Post) (trail people.Trail, _ error) {
	if item.TISM.Large() {
		return nil, errors.New("a notice that is too large")
	}
	body, err := io.ReadAll(post.Body(nil))
	if err == nil {
		err = codec.Decode(body, &trail)
	}
	if last, sender := trail.Last(), post.Sender; err == nil && (!trail.Sound() || last.Identity.Root != sender.Identity.Root) {
		err = errors.New("a notice of a move that is not its sender's own")
	}
	return trail, err
}

// TakeTrail lists a post that has brought such notices, and reports whether its entry is
// spent. Those of someone whom the user has never met are dropped.
func (tx Tx) TakeTrail(a Arrival, trail people.Trail) (spent bool) {
	if !tx.personal(a) {
		tx.Refuse(a.Item, errors.New("a notice of a move that is not in a mailbox"))
		return false
	}
	if !tx.Enter(a.Item) {
		return false
	}
	met := slices.ContainsFunc(trail, func(n target.MoveNotice) bool {
		_, pinned := tx.Pinned(n.From.Address)
		return pinned || tx.Standing(n.From.Address) != people.Stranger
	})
	if met && a.Sender.Address == trail.Last().To.Address && tx.Trust(a.Sender) == people.Verified {
		tx.FollowMoves(trail)
	}
	return true
}

// FollowMoves is [people.Tx.Follow], and gives what came ahead of the notices its due.
func (tx Tx) FollowMoves(trail people.Trail) {
	if !tx.Follow(trail) {
		return
	}
	switch address := trail.Last().To.Address; tx.Standing(address) {
	case people.Accepted:
		tx.AdmitRequests(address)
	case people.Blocked:
		tx.RefuseRequests(address)
	case people.Stranger:
	}
}

// renaming is the name that a conversation had, and the one that it has.
type renaming struct {
	Was transcript.Name `cbor:"1,keyasint"`
	Now transcript.Name `cbor:"2,keyasint"`
}

// PresentName returns the name that a conversation has now, which for a person is their
// present address.
func (tx Tx) PresentName(name transcript.Name) transcript.Name {
	if !name.Personal() {
		return name
	}
	return transcript.Name(tx.Present(keys.Address(name)))
}

// gatherConversation brings what was said with a former address under the present one.
func (tx Tx) gatherConversation(former keys.Address) {
	for _, at := range tx.Transcript().Page(transcript.Name(former), transcript.Latest(math.MaxInt)) {
		if m, ok := tx.get(at.Message[:]); ok {
			tx.refile(m)
		}
	}
}

// renameLines does that for one message, which is no news, and returns its lines.
func (tx Tx) renameLines(m Message) (lines []transcript.Line) {
	for _, line := range m.Lines {
		name := tx.PresentName(line.In)
		_, twice := transcript.Find(lines, name)
		if twice {
			tx.Transcript().Drop(m.ID, line)
		} else {
			lines = append(lines, tx.Transcript().Rename(m.ID, line, name))
		}
	}
	return lines
}
