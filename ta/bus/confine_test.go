package bus

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/ta/wire/link"
)

// counting starts an echo server that counts the requests it handles.
func counting(t *testing.T) (*Server, *atomic.Int64) {
	handled := new(atomic.Int64)
	return start(t, Config{Handle: func(_ context.Context, r Request) []byte {
		handled.Add(1)
		return r.Body
	}}), handled
}

// wantOnlyOwnReply shows that nothing is on its way to r from its lane.
func wantOnlyOwnReply(r *raw) {
	r.t.Helper()
	r.ask("echo", "own", "")
	r.expectReply("own", link.StatusOK)
}

func TestTrespassersAreCut(t *testing.T) {
	s, handled := counting(t)
	victimKey, signer := newSigner(), newSigner()
	victim := loggedIn(t, s, link.Device, victimKey)
	sibling := loggedIn(t, s, link.Device, signer)
	publish := func(subject string) string { return fmt.Sprintf("PUB %s %sx 0\r\n", subject, victim.replies) }
	for _, line := range []string{
		"SUB > 2",
		"SUB in.> 2",
		"SUB in.*.wake 2",
		"SUB _INBOX.> 2",
		"SUB $SYS.> 2",
		"SUB rq.device.> 2",
		"SUB rq.device.> queue 2",
		"SUB " + victim.replies + "> 2",
		"SUB " + victim.replies + "> queue 2",
		"SUB " + sibling.replies + "> 2",
		"SUB " + link.WakeSubject(victimKey.Public()) + " 2",
		publish(victim.requests + "echo"),
		publish(victim.replies + "1.ok"),
		publish(link.WakeSubject(victimKey.Public())),
		publish(link.RequestPrefix(link.Operator, signer.Public()) + "echo"),
		publish("rq.device.*.echo"),
		publish("$SYS.REQ.SERVER.PING"),
		publish("$JS.API.INFO"),
	} {
		r := loggedIn(t, s, link.Device, signer)
		r.say("%s", line)
		if said := r.expectCut(); strings.Contains(said, "MSG") {
			t.Errorf("%s: the server said %q", line, said)
		}
	}
	wantOnlyOwnReply(victim)
	if got := handled.Load(); got != 1 {
		t.Errorf("%d requests were handled", got)
	}
}

func TestTrespasserCannotGetAnotherCut(t *testing.T) {
	s := start(t, Config{})
	victim := loggedIn(t, s, link.Device, newSigner())
	r := greeted(t, s, newSigner())
	r.say(`CONNECT {"user":"guest","name":"x - cid:%d"}`+"\r\nSUB cid:%[1]d 1", victim.id)
	r.expectCut()
	wantOnlyOwnReply(victim)
}

func TestMalformedRequestsAreDropped(t *testing.T) {
	s, handled := counting(t)
	victim := loggedIn(t, s, link.Device, newSigner())
	signer := newSigner()
	r := loggedIn(t, s, link.Device, signer)
	for _, reply := range []string{
		"",
		victim.replies + "1",
		link.ReplyPrefix(signer.Public(), victim.id) + "1",
		victim.requests + "echo",
		"$SYS.REQ.SERVER.PING",
		r.replies + ">",
		r.replies + strings.Repeat("x", 65),
	} {
		r.say("PUB %secho %s 0\r\n", r.requests, reply)
	}
	r.ask("*", "1", "")
	r.ask(strings.Repeat("x", 65), "1", "")
	wantOnlyOwnReply(r)
	wantOnlyOwnReply(victim)
	if got := handled.Load(); got != 2 {
		t.Errorf("%d requests were handled", got)
	}
}

func TestHeadersAreOff(t *testing.T) {
	s, handled := counting(t)
	victim := loggedIn(t, s, link.Device, newSigner())

	tracer := loggedIn(t, s, link.Device, newSigner())
	header := "NATS/1.0\r\nNats-Trace-Dest: " + victim.replies + "1.ok\r\n\r\n"
	tracer.say("HPUB %secho %s1 %d %[3]d\r\n%s", tracer.requests, tracer.replies, len(header), header)
	tracer.expectCut()

	prober := greeted(t, s, newSigner())
	prober.say(`CONNECT {"user":"device","headers":true,"no_responders":true}`)
	prober.expectCut()

	wantOnlyOwnReply(victim)
	if got := handled.Load(); got != 1 {
		t.Errorf("%d requests were handled", got)
	}
}

func TestOversizeFramesEndTheConnection(t *testing.T) {
	s := start(t, Config{})
	r := loggedIn(t, s, link.Device, newSigner())
	r.say("PUB %secho %d", r.requests, link.MaxPayload+1)
	r.expect("-ERR 'Maximum Payload")
	r.expectCut()

	r = loggedIn(t, s, link.Device, newSigner())
	r.ask(strings.Repeat("x", maxControlLine), "1", "")
	r.expect("-ERR 'maximum control line")
	r.expectCut()
}

func TestSubscriptionsAreBounded(t *testing.T) {
	s := start(t, Config{})
	r := loggedIn(t, s, link.Device, newSigner())
	for sid := 2; sid <= maxSubscriptions+1; sid++ {
		r.say("SUB %s> %d", r.replies, sid)
	}
	r.expectCut()
}

func TestAddressGroups(t *testing.T) {
	for ip, want := range map[string]string{
		"192.0.2.7":         "192.0.2.7/32",
		"::ffff:192.0.2.7":  "192.0.2.7/32",
		"2001:db8:0:1:2::3": "2001:db8:0:1::/64",
		"fe80::1%eth0":      "fe80::/64",
	} {
		if got := addressGroup(netip.MustParseAddr(ip)); got.String() != want {
			t.Errorf("%s is in %s, want %s", ip, got, want)
		}
	}
}
