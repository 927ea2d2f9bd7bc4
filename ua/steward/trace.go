package steward

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// Trace is what a server knows of one message.
type Trace struct {
	ID      string    `json:"id"`
	Size    int64     `json:"size"`
	Created time.Time `json:"created"`
	Posts   []post    `json:"posts"`
	Entries []entry   `json:"entries"`
	More    int       `json:"more,omitempty"`
}

type post struct {
	Entry    string        `json:"entry"`
	From     keys.Name     `json:"from"`
	Device   string        `json:"device,omitempty"`
	List     keys.Address  `json:"list,omitempty"`
	Since    time.Time     `json:"since"`
	To       []keys.Domain `json:"to"`
	Target   string        `json:"target,omitempty"`
	Internet bool          `json:"internet"`
	Status   wire.Status   `json:"status"`
	Tries    int           `json:"tries"`
	Tried    time.Time     `json:"tried,omitzero"`
	Next     time.Time     `json:"next,omitzero"`
	Settled  time.Time     `json:"settled,omitzero"`
	Reason   string        `json:"reason,omitempty"`
	Signed   []keys.Domain `json:"signed,omitempty"`
	Receipt  *receipt      `json:"receipt,omitempty"`
}

type receipt struct {
	Home keys.Domain `json:"home"`
	Time time.Time   `json:"time"`
}

type entry struct {
	Entry   string      `json:"entry"`
	Target  string      `json:"target"`
	Arrived time.Time   `json:"arrived"`
	Via     wire.Way    `json:"via"`
	Peer    keys.Domain `json:"peer,omitempty"`
	Owner   keys.Name   `json:"owner,omitempty"`
	Inbox   bool        `json:"inbox"`
	Home    keys.Domain `json:"home"`
	Cached  bool        `json:"cached"`
}

var idText = regexp.MustCompile(`^[a-z2-7]{1,64}$`)

// TracePrefix reads a message's ID, or the start of one.
func TracePrefix(text string) (string, error) {
	prefix := strings.ToLower(strings.TrimSpace(text))
	if !idText.MatchString(prefix) {
		return "", fmt.Errorf("%.80q is no message id; give the one that the queue, the log, the sender's outbox or the 250 reply shows, since the server cannot read a Message-ID", text)
	}
	return prefix, nil
}

// Follow returns the trace of the message whose ID has a [TracePrefix].
func Follow(ctx context.Context, agent wire.Caller, prefix string) (Trace, error) {
	trace, err := wire.TraceMessage.Call(ctx, agent, prefix)
	t := Trace{ID: trace.ID.String(), Size: trace.Size, Created: trace.ID.Time().Std(), Posts: []post{}, Entries: []entry{}, More: trace.More}
	for _, traced := range trace.Posts {
		t.Posts = append(t.Posts, postOf(traced))
	}
	for _, e := range trace.Entries {
		t.Entries = append(t.Entries, entry{e.Entry.String(), e.Target.String(), e.Arrived.Std(), cmp.Or(e.Source.Way, "replica"), e.Source.Peer, e.Owner, e.Inbox, e.Home, e.Cached})
	}
	return t, err
}

// Tell returns the facts of the message, then of each post and of each entry, with their
// times in a zone. A remark may follow them.
func (t Trace) Tell(zone *time.Location) (sections [][]Fact, remark string) {
	clock := func(t time.Time) string { return t.In(zone).Format(time.DateTime) }
	sections = [][]Fact{{{"Message", t.ID}, {"Size", size(t.Size)}, {"Sealed", clock(t.Created)}}}
	for _, p := range t.Posts {
		sections = append(sections, p.facts(clock))
	}
	for _, e := range t.Entries {
		sections = append(sections, e.facts(clock))
	}
	if t.More > 0 {
		remark = fmt.Sprintf("and %d more", t.More)
	} else if len(sections) == 1 {
		remark = "It is in no target and no queue: it is being uploaded, is cached, or waits for a mailing list's owner."
	}
	return sections, remark
}

func moment(t tism.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.Std()
}

func postOf(t wire.TracedPost) post {
	p := post{
		Entry: t.Entry.String(), From: t.From, Device: t.Device, List: t.List, Since: t.Since.Std(), To: t.To, Internet: t.Internet,
		Status: t.Status, Tries: t.Tries, Tried: moment(t.Tried), Next: moment(t.Next), Signed: t.Signed,
	}
	if !t.Internet {
		p.Target = t.Target.String()
	}
	if t.Status.Settled() {
		p.Settled = moment(cmp.Or(t.Time, t.Tried))
	}
	if t.Reason != nil {
		p.Reason = t.Reason.Message
	}
	if t.Receipt != nil {
		p.Receipt = &receipt{t.Receipt.Home, t.Receipt.Time.Std()}
	}
	return p
}

func domains(all []keys.Domain) string {
	var names []string
	for _, domain := range all {
		names = append(names, string(domain))
	}
	return strings.Join(names, ", ")
}

func (p post) facts(clock func(time.Time) string) []Fact {
	to, from := fmt.Sprintf("%s, target %.10s", domains(p.To), p.Target), cmp.Or(string(p.From), "a removed account")
	if p.Internet {
		to = domains(p.To) + ", as internet mail"
	}
	if p.List != "" {
		from = "the mailing list " + string(p.List)
	} else if p.Device != "" {
		from += ", device " + p.Device
	}
	status := string(p.Status)
	if !p.Settled.IsZero() {
		status += " " + clock(p.Settled)
	}
	facts := []Fact{{"Sent to", to}, {"Came", clock(p.Since) + " from " + from}, {"Status", status}}
	if p.Tries > 0 {
		facts = append(facts, Fact{"Tries", fmt.Sprintf("%d, the last at %s", p.Tries, clock(p.Tried))})
	}
	if p.Reason != "" {
		facts = append(facts, Fact{"Last error", p.Reason})
	}
	if !p.Next.IsZero() {
		facts = append(facts, Fact{"Next try", clock(p.Next)})
	}
	if len(p.Signed) > 0 {
		facts = append(facts, Fact{"Signed by", domains(p.Signed)})
	}
	if p.Receipt != nil {
		facts = append(facts, Fact{"Receipt", fmt.Sprintf("signed by %s at %s", p.Receipt.Home, clock(p.Receipt.Time))})
	}
	return facts
}

var ways = map[wire.Way]string{
	wire.FromDevice: "from a user here", wire.FromGateway: "from the gateway, as internet mail or by a webhook",
	wire.FromOperator: "by an import or a handover", wire.FromPeer: "from the server of ",
}

func (e entry) facts(clock func(time.Time) string) []Fact {
	in := fmt.Sprintf("target %.10s, as a mirror for %s", e.Target, e.Home)
	switch {
	case e.Inbox:
		in = "the inbox of " + string(e.Owner)
	case e.Owner != "":
		in = fmt.Sprintf("target %.10s of %s", e.Target, e.Owner)
	case e.Cached:
		in = fmt.Sprintf("the cached copy of target %.10s at %s", e.Target, e.Home)
	}
	return []Fact{{"Kept in", in}, {"Came", clock(e.Arrived) + " " + cmp.Or(ways[e.Via], "from another replica") + string(e.Peer)}}
}
