package wire

import (
	"regexp"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// The operations on a mailing list's subscribers.
var (
	// Subscribers returns some of them, in order of handle.
	Subscribers = Op[ListPage[Handle], []Subscriber]{"list-subscribers", quick}
	// Subscribe takes one step with an address, and returns where it then stands.
	// A device may only Ask and Leave.
	Subscribe = Op[Subscription, Subscriber]{"list-subscribe", quick}
)

// The terms that subscribers and owners are told of.
const (
	// ConfirmWithin is how long a request for confirmation can be answered.
	ConfirmWithin = 3 * 24 * time.Hour
	// DecideWithin is how long mail, or a new subscriber, waits for the owner.
	DecideWithin = 30 * 24 * time.Hour
	// MaxBounces suspends a subscriber. The count starts again after ForgetBounces
	// without one.
	MaxBounces    = 3
	ForgetBounces = 30 * 24 * time.Hour
)

// SubscriberState is how far someone has come.
type SubscriberState string

// The states. Only those who are Subscribed get posts.
const (
	Unconfirmed SubscriberState = "unconfirmed"
	Unapproved  SubscriberState = "unapproved"
	Subscribed  SubscriberState = "subscribed"
	Suspended   SubscriberState = "suspended"
)

// Subscriber is an address on a mailing list.
type Subscriber struct {
	Address string          `cbor:"1,keyasint"`
	State   SubscriberState `cbor:"2,keyasint"`
	// Asked is when they were asked to confirm. Their tokens depend on it.
	Asked tism.Time `cbor:"3,keyasint"`
	// Approved says that the owner wants them on the list.
	Approved bool `cbor:"4,keyasint,omitempty"`
	// Bounced and Status, a code of RFC 3463, are those of the last of the Bounces.
	Bounces int       `cbor:"5,keyasint,omitempty"`
	Bounced tism.Time `cbor:"6,keyasint,omitempty"`
	Status  string    `cbor:"7,keyasint,omitempty"`
	// Sealed says that they have been found to be a user at another organisation, and
	// so get nothing more by SMTP.
	Sealed bool `cbor:"8,keyasint,omitempty"`
}

// Domain returns that of the subscriber's address.
func (s Subscriber) Domain() keys.Domain {
	_, domain, _ := strings.Cut(s.Address, "@")
	return keys.Domain(domain)
}

// Handle is short enough to name a subscriber within an address.
type Handle [8]byte

// HandleOf returns the same for an address in any letter case.
func HandleOf(address string) Handle {
	sum := keys.Sum("subscriber", []byte(strings.ToLower(address)))
	return Handle(sum[:])
}

// localPart is a dot-atom (RFC 5322 section 3.2.3) without the % and ! by which
// an address can name a further host.
var localPart = regexp.MustCompile(`^[\w#$&'*+/=?^{|}~-]+(\.[\w#$&'*+/=?^{|}~-]+)*$`)

// ParseSubscriber reads a bare address, and spells its domain in ASCII.
func ParseSubscriber(text string) (string, error) {
	const maxLocal = 64 // RFC 5321 section 4.5.3.1.1
	local, host, _ := strings.Cut(strings.TrimSpace(text), "@")
	domain, err := keys.ParseDomain(host)
	if err != nil || len(local) > maxLocal || !localPart.MatchString(local) {
		return "", Invalid.Errorf("%.80q is not an address that can subscribe; write one like carol@example.org", text)
	}
	return local + "@" + string(domain), nil
}

// Step is something that happens to a subscription.
type Step string

// The steps. From the list's owner, Ask also approves.
const (
	Ask     Step = "ask"
	Confirm Step = "confirm"
	Leave   Step = "leave"
	Bounce  Step = "bounce"
)

// Subscription is a step to take.
type Subscription struct {
	List    keys.Address `cbor:"1,keyasint"`
	Address string       `cbor:"2,keyasint"`
	Step    Step         `cbor:"3,keyasint"`
	// Status is that of a bounce.
	Status string `cbor:"4,keyasint,omitempty"`
}
