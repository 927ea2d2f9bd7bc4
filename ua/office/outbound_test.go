package office_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
)

// carrier notes what it is given, and refuses the recipients named nobody.
type carrier struct {
	mu    sync.Mutex // guards what follows
	given []office.Outgoing
	texts []string
}

func (c *carrier) Carry(_ context.Context, message office.Outgoing) []error {
	c.mu.Lock()
	defer c.mu.Unlock()
	all(message.Open())
	c.given, c.texts = append(c.given, message), append(c.texts, all(message.Open()))
	results := make([]error, len(message.To))
	for i, to := range message.To {
		if strings.HasPrefix(to, "nobody@") {
			results[i] = wire.NotFound.Errorf("550 5.1.1 no such user").WithStatus("5.1.1")
		}
	}
	return results
}

// parcel is what a device that follows no rules can put in the queue as alice.
// Its zero value is sound.
type parcel struct {
	mail      string
	kind      tism.Type
	envelopes []*target.Envelope
	poster    *keys.Speaker
	domain    keys.Domain
	migrating bool
	chunks    tism.ChunkSource
}

func envelope(from string, to ...string) []*target.Envelope {
	return []*target.Envelope{{From: from, To: to}}
}

func (w *world) send(p parcel) (*carrier, string) {
	now, key, poster := tism.At(time.Now()), tism.NewKey(), *cmp.Or(p.poster, &w.alice.speaker)
	var sealed bytes.Buffer
	draft := tism.Draft{Summary: tism.Summary{Type: cmp.Or(p.kind, tism.Mail)}, Created: now, Body: strings.NewReader(cmp.Or(p.mail, "From: alice@a.example\r\n"))}
	message := check.Sure(tism.Seal(draft, poster, key, &sealed))
	c := wire.Consignment{From: "alice", Domain: cmp.Or(p.domain, "far.example"), Migrating: p.migrating, Chunks: p.chunks}
	if c.Chunks == nil {
		c.Chunks = func(index int) ([]byte, error) {
			return slices.Collect(slices.Chunk(sealed.Bytes(), tism.SealedChunkSize))[index], nil
		}
	}
	if p.envelopes == nil {
		p.envelopes = envelope("alice@a.example", "zed@"+string(c.Domain))
	}
	gateway := check.Sure(check.Sure(tatest.Operate(w.server, wire.Gateway, wire.Nothing{}).Mailbox().Route("a.example")).Unlock())
	for _, e := range p.envelopes {
		c.Items = append(c.Items, check.Sure(gateway.Append(target.Posting{TISM: message, Box: target.Box{Key: key, Envelope: e}, Home: "a.example", Time: now}, poster)))
	}
	var outcomes []string
	carried := new(carrier)
	for _, result := range w.Relay(carried).Send(w.t.Context(), c) {
		outcomes = append(outcomes, outcome(result))
	}
	return carried, strings.Join(outcomes, ", ")
}

func TestWhatMayGoOut(t *testing.T) {
	w := newWorld(t)
	for name, p := range map[string]parcel{
		"plain mail":       {},
		"a report":         {envelopes: envelope("", "zed@far.example")},
		"a tag":            {mail: "From: A <Alice+x@More.example>\r\n", envelopes: envelope("alice+y@a.example", "zed@far.example")},
		"a shared address": {mail: "From: support@a.example\r\nSender: alice@a.example\r\nResent-From: postmaster@a.example\r\n"},
		"an odd recipient": {envelopes: envelope("", `"z d@x"@FAR.example`)},
		"another script":   {envelopes: envelope("", "zoë@bücher.example"), domain: "xn--bcher-kva.example"},
		"the old server":   {domain: "more.example", migrating: true},
	} {
		carried, got := w.send(p)
		if check.Equal(t, name, got, "ok"); got == "ok" {
			check.Equal(t, name+" is for the old server", carried.given[0].Own, p.migrating)
		}
	}
}

func TestWhatMayNot(t *testing.T) {
	w := newWorld(t)
	w.share("sales", "bob")
	w.server.AddUser("carol")
	account, identity := keys.NewPhrase().Root().Account(1)
	selfMade := keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), "alice@a.example", identity), account.Voice())
	altered := keys.NewSpeaker(w.alice.speaker.Certificate, account.Voice())
	altered.Certificate.Identity = identity
	from := func(value string) parcel { return parcel{mail: "From: " + value + "\r\n\r\nbody\r\n"} }
	to := func(addresses ...string) parcel { return parcel{envelopes: envelope("alice@a.example", addresses...)} }
	for name, p := range map[string]parcel{
		"another's post":           {poster: &w.bob.speaker},
		"a certificate of her own": {poster: &selfMade},
		"an altered certificate":   {poster: &altered},
		"plain text":               {kind: tism.Text},
		"no envelope":              {envelopes: []*target.Envelope{nil}},
		"another's envelope":       {envelopes: envelope("bob@a.example", "zed@far.example")},
		"a command in the sender":  {envelopes: envelope("alice+\r\nRSET@a.example", "zed@far.example")},

		"no recipient":               to(),
		"two recipients":             to("zed@far.example", "yan@far.example"),
		"another domain":             to("zed@near.example"),
		"a route":                    to("zed@near.example@far.example"),
		"a parameter":                to("zed@far.example> NOTIFY=NEVER <x@far.example"),
		"a command in the recipient": to("zed\r\nDATA@far.example"),

		"no From":                  {mail: "Subject: none\r\n"},
		"a colleague":              from("bob@a.example"),
		"one who has not joined":   from("carol@a.example"),
		"another's shared address": from("sales@a.example"),
		"the gateway":              from("mailer-daemon@a.example"),
		"her name elsewhere":       from("alice@bank.example"),
		"two authors":              from("alice@a.example, bob@a.example"),
		"two From fields":          from("alice@a.example\r\nFrom: bob@a.example"),
		"a From behind a CR":       from("alice@a.example\r\nX: y\rFrom: bob@a.example"),
		"another's Sender":         from("alice@a.example\r\nSender: bob@a.example"),
		"an empty Sender":          from("alice@a.example\r\nSender:"),
		"another's Resent-From":    from("alice@a.example\r\nResent-From: alice@a.example, bob@a.example"),
		"a crowd of senders":       from("alice@a.example\r\nResent-From: " + strings.Repeat("alice@a.example, support@a.example, ", 20)),
	} {
		carried, got := w.send(p)
		check.Equal(t, name, fmt.Sprint(got, " ", len(carried.given)), "denied 5.7.1 0")
	}

	large := "From: alice@a.example\r\n\r\n" + lines(tism.MaxSmall)
	for want, p := range map[string]parcel{
		"not-found 5.1.1": {domain: "a.example"},
		"too-large 5.3.4": from("alice@a.example\r\nX: " + strings.Repeat("x", 1<<20)),
		"unavailable":     {mail: large, chunks: func(int) ([]byte, error) { return nil, wire.Unavailable.Errorf("cannot read") }},
		"invalid 5.6.0":   {mail: large, chunks: func(int) ([]byte, error) { return []byte("wrong"), nil }},
	} {
		carried, got := w.send(p)
		check.Equal(t, "the result", fmt.Sprint(got, " ", len(carried.given)), want+" 0")
	}
}

func TestWhatTheCarrierReads(t *testing.T) {
	w := newWorld(t)
	const from = "From: alice@more.example\r\n"
	for mail, want := range map[string]string{
		"BCC: x@y,\n z@y\n" + from + "Resent-Bcc: x@y\n\nBcc: kept\r.\rend": from + "\r\nBcc: kept\r\n.\r\nend\r\n",
		from + "X: y\rBcc: x@y\r\n\r\n":                                     from + "X: y\r\n\r\n",
		from + "stray\r\nSender: bob@a.example\r\n":                         from + "\r\nstray\r\nSender: bob@a.example\r\n",
		from + "\r\n" + lines(2*tism.ChunkSize):                             from + "\r\n" + lines(2*tism.ChunkSize),
	} {
		carried, got := w.send(parcel{mail: mail})
		if check.Equal(t, "the result", got, "ok"); got == "ok" {
			check.Equal(t, "the text", carried.texts[0], want)
			check.Equal(t, "author", carried.given[0].Author, "more.example")
		}
	}
}

func TestRecipientsWithOneSenderShareATransaction(t *testing.T) {
	w := newWorld(t)
	carried, got := w.send(parcel{envelopes: slices.Concat(
		envelope("alice@a.example", "yan@far.example"), envelope("", "xia@far.example"), envelope("alice@a.example", "zed@near.example"),
		envelope("alice@a.example", "nobody@far.example"), envelope("bob@a.example", "zed@far.example"),
	)})
	check.Equal(t, "results", got, "ok, ok, denied 5.7.1, not-found 5.1.1, denied 5.7.1")
	var given []string
	for _, message := range carried.given {
		given = append(given, fmt.Sprint(message.From, message.To))
	}
	check.Equal(t, "transactions", strings.Join(given, " "), "alice@a.example[yan@far.example nobody@far.example] [xia@far.example]")
}

func TestMailGoesFromAUserToTheCarrier(t *testing.T) {
	w, carried := newWorld(t), new(carrier)
	w.server.Prepare(func(a *ta.Agent) { a.SetRelay(w.Relay(carried), 1<<20, false) })
	mail := "From: alice@a.example\r\nSubject: hello\r\n\r\n" + lines(tism.ChunkSize)
	sent := check.Sure(w.alice.Submit(t.Context(), ua.Submission{From: "alice@a.example", To: []string{"zed@far.example", "nobody@far.example"}, Mail: strings.NewReader(mail)}))
	for _, d := range check.Sure(w.alice.Await(t.Context(), sent)).Deliveries {
		check.Equal(t, d.To, outcome(d.Reason), map[string]string{"zed@far.example": "ok", "nobody@far.example": "not-found 5.1.1"}[d.To])
	}
	carried.mu.Lock()
	defer carried.mu.Unlock()
	check.Equal(t, "one transaction, with the whole body", len(carried.texts) == 1 && strings.HasSuffix(carried.texts[0], lines(tism.ChunkSize)), true)
}
