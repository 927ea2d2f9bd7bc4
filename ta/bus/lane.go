package bus

import (
	"runtime/debug"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.org/ums/ta/wire/link"
)

const (
	// smallReply is a size of which a whole window fits beside maxBacklog in a
	// client's queue. Such replies never wait behind large ones.
	smallReply = 4 << 10
	// A queue that is too long is looked at again after a growing interval.
	firstPoll = 500 * time.Microsecond
	lastPoll  = 100 * time.Millisecond
)

// laneReader serves one lane. It has a connection and a subscription to itself,
// so a flood in another lane fills none of its queues.
type laneReader struct {
	*Server
	lane link.Lane
	conn *nats.Conn
}

func (s *Server) readLane(lane link.Lane) error {
	conn, err := s.connectInside()
	if err != nil {
		return err
	}
	subscription, err := conn.Subscribe("rq."+string(lane)+".>", laneReader{s, lane, conn}.receive)
	if err != nil {
		return err
	}
	if err := subscription.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxLanePending); err != nil {
		return err
	}
	return conn.Flush()
}

// receive runs for each request in turn, so it waits for no client or handler.
func (l laneReader) receive(message *nats.Msg) {
	e := readEnvelope(l.lane, message.Subject, message.Reply)
	f, verdict := l.roster.begin(e, len(message.Data))
	switch verdict {
	case handle:
		if !l.tasks.start(func() { l.serve(f, e, message.Data) }) {
			l.roster.land(f)
		}
	case busy:
		l.answer(e, link.StatusBusy, nil)
	case tooLarge:
		l.answer(e, link.StatusTooLarge, nil)
	case flooding:
		l.floods.Do(func() { l.log.Warn("cut off a flooding client", "lane", e.lane, "key", e.key) })
	case ignore:
	}
}

func (l laneReader) serve(f *flight, e envelope, body []byte) {
	status, reply := l.call(Request{Lane: e.lane, Key: e.key, Version: f.client.version, Op: e.op, Body: body})
	if len(reply) > smallReply {
		l.roster.hold(f, len(reply))
		f.client.replying.Lock()
		defer f.client.replying.Unlock()
		l.awaitRoom(f.client, len(reply))
	}
	// Landing first means that a client which has its reply has its room back.
	l.roster.land(f)
	l.answer(e, status, reply)
}

func (l laneReader) call(r Request) (status link.Status, reply []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Error("a handler panicked", "lane", r.Lane, "op", r.Op, "panic", cause, "stack", string(debug.Stack()))
			status, reply = link.StatusFailed, nil
		}
	}()
	reply = l.config.Handle(l.life, r)
	if len(reply) > link.MaxPayload {
		l.log.Error("a reply is too large to send", "lane", r.Lane, "op", r.Op, "bytes", len(reply))
		return link.StatusFailed, nil
	}
	return link.StatusOK, reply
}

// awaitRoom waits until a reply fits in the client's queue, or the client is
// gone, as it is once it has read nothing for writeTimeout.
func (l laneReader) awaitRoom(c *client, size int) {
	for poll := firstPoll; c.backlog+size > maxBacklog && !c.closed(); poll = min(2*poll, lastPoll) {
		if c.backlog = l.queued(c.id); c.backlog+size > maxBacklog {
			time.Sleep(poll)
		}
	}
	c.backlog += size
}

// queued returns how many bytes nats-server has yet to write to a client.
func (s *Server) queued(id uint64) int {
	report, err := s.nats.Connz(&server.ConnzOptions{CID: id})
	if err != nil || len(report.Conns) == 0 {
		return 0
	}
	return report.Conns[0].Pending
}

func (l laneReader) answer(e envelope, status link.Status, body []byte) {
	if err := l.conn.Publish(e.reply+"."+string(status), body); err != nil && l.life.Err() == nil {
		l.log.Error("could not send a reply", "lane", e.lane, "op", e.op, "error", err)
	}
}
