package bus

import (
	"strconv"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// envelope is what the subjects of a request say. nats-server lets a client
// publish only under its own lane and key, so those two are proven. It does not
// check the reply subject, which is the sender's word until isFrom agrees.
type envelope struct {
	lane       link.Lane
	key        keys.Public
	op         string
	reply      string
	connection uint64
}

// readEnvelope reads rq.LANE.KEY.OP and in.KEY.CONNECTION.TAG. What is missing
// stays zero, and belongs to no client.
func readEnvelope(lane link.Lane, subject, reply string) envelope {
	e := envelope{lane: lane, reply: reply}
	if tokens := strings.SplitN(subject, ".", 4); len(tokens) == 4 && codec.ParseTextInto(e.key[:], tokens[2]) == nil {
		e.op = tokens[3]
	}
	if tokens := strings.SplitN(reply, ".", 4); len(tokens) == 4 {
		e.connection, _ = strconv.ParseUint(tokens[2], 10, 64)
	}
	return e
}

// isFrom reports whether the envelope is well formed, and both of its subjects
// are the client's own.
func (e envelope) isFrom(c *client) bool {
	tag, own := strings.CutPrefix(e.reply, c.replyPrefix)
	return own && e.key == c.key && e.lane == c.lane && link.ValidName(e.op) && link.ValidName(tag)
}
