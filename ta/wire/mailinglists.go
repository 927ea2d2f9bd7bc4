package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations on mailing lists. A device may ask only about its account's.
var (
	// OpenList takes an address for a list, or changes the rules of the one that
	// is there. A new list lapses unless a policy names it within the hour.
	OpenList = Op[ListOpening, List]{"list-open", quick}
	// Entrust stores the gateway's keys to a target whose policy names a list.
	Entrust = Op[ListKeys, Nothing]{"list-keys", quick}
	// Lists returns some of the lists that come after an address.
	Lists = Op[keys.Address, []List]{"list-ls", quick}
	// RemoveList ends a list at once, with all that it has yet to send.
	RemoveList = Op[keys.Address, Nothing]{"list-rm", quick}
	// FindList returns the [target.ID.Digest] of each of the links of a list.
	FindList = Op[keys.Address, []keys.Hash]{"list-find", quick}
	// HeldMail returns some of the mail that waits for a list's owner.
	HeldMail = Op[ListPage[keys.Hash], []Held]{"list-held", quick}
	// Moderate approves or rejects one such message.
	Moderate = Op[Moderation, Nothing]{"list-moderate", quick}
)

// The operations by which the gateway runs the lists.
var (
	// ConsultList says what the gateway needs in order to judge mail or a token.
	ConsultList = Op[ListQuery, ListView]{"list-consult", quick}
	// Hold keeps a message for the list's owner, once for each mark.
	Hold = Op[Held, Nothing]{"list-hold", quick}
	// ListWork returns what to do next for the first list after an address that
	// has something. If none has, the task is zero.
	ListWork = Op[keys.Address, Work]{"list-work", quick}
	// ListDone queues the mail of a task and, in the same commit, ends the task or
	// moves it on. A repeat changes nothing.
	ListDone = Op[Done, Nothing]{"list-done", quick}
	// SubscriberCard is [Card] for a subscriber at another organisation.
	SubscriberCard = Op[keys.Address, target.Card]{"list-card", quick}
	// Reseal queues a post to such a user's inbox, and in the same commit takes the
	// copy that it stands for out of the queue. A repeat changes nothing.
	Reseal = Op[Resealed, Nothing]{"list-reseal", quick}
)

// ListRules are what a list's owner may choose. The zero rules are the closest
// under which a conversation needs no moderator.
type ListRules struct {
	// Moderated holds all mail, even that of subscribers.
	Moderated bool `cbor:"1,keyasint,omitempty"`
	// HoldStrangers holds the mail of others, which is otherwise refused.
	HoldStrangers bool `cbor:"2,keyasint,omitempty"`
	// OpenToAll lets people subscribe without the owner's approval.
	OpenToAll bool `cbor:"3,keyasint,omitempty"`
}

// ListOpening asks for a list.
type ListOpening struct {
	Address keys.Address `cbor:"1,keyasint"`
	Target  target.ID    `cbor:"2,keyasint"`
	Rules   ListRules    `cbor:"3,keyasint"`
}

// List is a mailing list.
type List struct {
	target.MailingList `cbor:"1,keyasint"`
	Owner              keys.Name `cbor:"2,keyasint"`
	Rules              ListRules `cbor:"3,keyasint"`
	// Links are the latest targets whose policies have named it, oldest first.
	Links []target.ID `cbor:"4,keyasint,omitempty"`
	// Ended is set while it sends its last posts.
	Ended bool `cbor:"5,keyasint,omitempty"`
	// Subscribers counts those in any state, and Held the messages.
	Subscribers int `cbor:"6,keyasint,omitempty"`
	Held        int `cbor:"7,keyasint,omitempty"`
}

// ListKeys are a target's post and read secrets, sealed to the gateway.
type ListKeys struct {
	Target target.ID `cbor:"1,keyasint"`
	Sealed []byte    `cbor:"2,keyasint"`
	// Descriptor is the agent's to add.
	Descriptor *target.Descriptor `cbor:"3,keyasint,omitempty"`
	// Kicked are the members whom the rotation to this target has left out. The first
	// keys to arrive end their subscriptions, so they get none of its posts.
	Kicked []keys.Address `cbor:"4,keyasint,omitempty"`
}

// ListKeysLabel is that under which the secrets are sealed, with the target's ID
// as the context.
const ListKeysLabel keys.Label = "mailing list"

// ListPage asks for those of a list's records that come after one.
type ListPage[K Handle | keys.Hash] struct {
	List  keys.Address `cbor:"1,keyasint"`
	After K            `cbor:"2,keyasint,omitzero"`
}

// Held is mail that waits for a list's owner.
type Held struct {
	List keys.Address `cbor:"1,keyasint"`
	// Item is a post for one of the list's targets, which is not in it.
	MarkedItem `cbor:"2,keyasint"`
	Why        Doubt `cbor:"3,keyasint"`
	// Approved is set while it is on its way into the target.
	Approved bool `cbor:"4,keyasint,omitempty"`
}

// Doubt is why mail is held.
type Doubt string

// The doubts.
const (
	Moderated Doubt = "moderated"
	Stranger  Doubt = "not a subscriber"
	Suspect   Doubt = "failed checks"
)

// Moderation is an owner's word on held mail.
type Moderation struct {
	List    keys.Address `cbor:"1,keyasint"`
	Mark    keys.Hash    `cbor:"2,keyasint"`
	Approve bool         `cbor:"3,keyasint,omitempty"`
}

// ListQuery names a list, and perhaps one who may be its subscriber.
type ListQuery struct {
	List       keys.Address `cbor:"1,keyasint"`
	Subscriber Handle       `cbor:"2,keyasint,omitzero"`
}

// ListView answers a query.
type ListView struct {
	List List `cbor:"1,keyasint"`
	// Head is absent while the list has no target to post to, as in a rotation.
	Head *ListKeys `cbor:"2,keyasint,omitempty"`
	// Subscriber is zero if there is none with that handle.
	Subscriber Subscriber `cbor:"3,keyasint,omitzero"`
}

// Errand is a kind of task.
type Errand string

// The errands. The last three are notices to the owner.
const (
	SendPost      Errand = "post"
	PostApproved  Errand = "approved"
	SendRequest   Errand = "request"
	SendWelcome   Errand = "welcome"
	TellHeld      Errand = "held"
	TellWaiting   Errand = "waiting"
	TellSuspended Errand = "suspended"
)

// Task is something that the gateway has to do for a list.
type Task struct {
	Number uint64    `cbor:"1,keyasint"`
	Time   tism.Time `cbor:"2,keyasint"`
	Errand Errand    `cbor:"3,keyasint"`
	// Post is the one to send, and Mark that of the mail that was approved.
	Post target.EntryID `cbor:"4,keyasint,omitzero"`
	Mark keys.Hash      `cbor:"5,keyasint,omitzero"`
	// Subscriber is whom it concerns. For a post, that is the last who has it.
	Subscriber Handle `cbor:"6,keyasint,omitzero"`
}

// Work is a task with all that it takes. What has gone meanwhile is left out.
type Work struct {
	List List `cbor:"1,keyasint"`
	Task Task `cbor:"2,keyasint"`
	// Keys open Item, and Head is as in [ListView].
	Item *target.Item `cbor:"3,keyasint,omitempty"`
	Keys *ListKeys    `cbor:"4,keyasint,omitempty"`
	Head *ListKeys    `cbor:"5,keyasint,omitempty"`
	// Subscribers are those concerned. More says that a post is for further ones.
	Subscribers []Subscriber `cbor:"6,keyasint,omitempty"`
	More        bool         `cbor:"7,keyasint,omitempty"`
}

// Done is the result of some work.
type Done struct {
	List keys.Address `cbor:"1,keyasint"`
	Task Task         `cbor:"2,keyasint"`
	// Copies all point at TISM.
	TISM   *tism.TISM `cbor:"3,keyasint,omitempty"`
	Copies []ListCopy `cbor:"4,keyasint,omitempty"`
	// More leaves the task, for the subscribers after the last copy's.
	More bool `cbor:"5,keyasint,omitempty"`
}

// ListCopy is one subscriber's post to the gateway's mailbox.
type ListCopy struct {
	Entry target.Entry `cbor:"1,keyasint"`
	To    Handle       `cbor:"2,keyasint"`
}

// Resealed is a copy as a post to its subscriber's inbox.
type Resealed struct {
	Copy target.EntryID `cbor:"1,keyasint"`
	Item target.Item    `cbor:"2,keyasint"`
}

// Mailing is what the queue knows of such a copy.
type Mailing struct {
	List keys.Address `cbor:"1,keyasint"`
	To   Subscriber   `cbor:"2,keyasint"`
	// Post is zero for a notice from the list itself.
	Post target.EntryID `cbor:"3,keyasint,omitzero"`
}
