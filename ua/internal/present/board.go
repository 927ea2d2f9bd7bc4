package present

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/letter"
)

// Board is the shared target that a post is in, as it was when the post came.
type Board struct {
	Name string `cbor:"1,keyasint"`
	// Tag is zero if the user may not post there.
	Tag Tag `cbor:"2,keyasint,omitzero"`
}

// Tag stands for a target in an address. It is the same for all its members, and
// tells others nothing.
type Tag [15]byte

// TagOf returns the tag of one link of a chain.
func TagOf(id target.ID) Tag {
	hash := keys.Sum("reply address", id[:])
	return Tag(hash[:len(Tag{})])
}

// Address returns where mail is sent to be posted to the target.
func (t Tag) Address() string { return codec.Text(t[:]) + "@" + address.ReplyDomain }

// open reports whether an answer is to go to the board.
func (b *Board) open() bool { return b != nil && b.Tag != Tag{} }

func (b *Board) mailbox() string {
	return spell(letter.Mailbox{Name: b.Name, Address: b.Tag.Address()})
}
