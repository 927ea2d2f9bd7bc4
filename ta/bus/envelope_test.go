package bus

import (
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// A request is a client's only if it is to be answered under that client's own subject.
func FuzzEnvelope(f *testing.F) {
	var key keys.Public
	c := &client{lane: link.Guest, key: key, replyPrefix: link.ReplyPrefix(key, 7)}
	f.Add("echo", c.replyPrefix+"a1")
	f.Add("a..b", link.ReplyPrefix(key, 70)+">")
	f.Fuzz(func(t *testing.T, op, reply string) {
		e := readEnvelope(c.lane, link.RequestPrefix(c.lane, key)+op, reply)
		if e.isFrom(c) && (e.op != op || e.connection != 7 || strings.ContainsAny(op+reply, "*> \r\n")) {
			t.Errorf("accepted %+v", e)
		}
	})
}
