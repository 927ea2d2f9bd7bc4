// Package crates keeps a cluster's large bodies in JetStream object stores.
//
// A body's ID picks one of [Buckets] stores, each of which has its own three nodes. Each
// sealed chunk is one message under a subject of its own, and the store's row is the only
// description of the object. nats.go's own Put and Get would not do: Get makes a consumer,
// which needs the meta leader, and reads from the start; an interrupted Put leaves chunks
// under a name that nobody knows; and Delete leaves a marker for ever.
package crates

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/internal/bodies"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/tism"
)

// Buckets is how many object stores there are. To change it is to lose every body.
const Buckets = 20

const (
	// patience outlasts an election, and the one after it.
	patience = 20 * time.Second
	// A request that has no answer after so long is made again, since it may have gone to
	// a node that is silent. Any copy answers a read, but a write waits for two disks.
	readAgain  = 50 * time.Millisecond
	writeAgain = 400 * time.Millisecond
	// opinions is how many bad answers show that no copy has a chunk. NATS picks one at
	// random each time, so a good one is missed with a chance of (2/3)^32: one in 400,000.
	opinions = 32
)

// Crates is a [bodies.Crates]. It is safe for concurrent use.
type Crates struct{ mesh *mesh.Mesh }

// Open asks nothing of JetStream. [Crates.Import] must have made the buckets, on any node.
func Open(m *mesh.Mesh) *Crates { return &Crates{m} }

// bucket is the name of an object store. Its stream and subjects are as NATS names them.
type bucket string

func (b bucket) stream() string { return "OBJ_" + string(b) }

func (b bucket) subject(crate bodies.Crate, chunk string) string {
	return fmt.Sprintf("$O.%s.C.%s-%x.%s", b, crate.Body, crate.Tag, chunk)
}

func (c *Crates) bucket(number int) bucket {
	return bucket(c.mesh.Stream(fmt.Sprintf("bodies-%02d", number)))
}

// bucketOf goes by the end of an ID, since its start is a time.
func (c *Crates) bucketOf(crate bodies.Crate) bucket {
	return c.bucket(int(binary.BigEndian.Uint32(crate.Body[len(crate.Body)-4:]) % Buckets))
}

// Put implements [bodies.Crates].
func (c *Crates) Put(ctx context.Context, crate bodies.Crate, index int, data []byte) error {
	_, err := c.publish(ctx, c.bucketOf(crate).subject(crate, strconv.Itoa(index)), data)
	return err
}

func (c *Crates) publish(ctx context.Context, subject string, data []byte) (*jetstream.PubAck, error) {
	once := rand.Text()
	return insist(ctx, writeAgain, func(ctx context.Context) (*jetstream.PubAck, error) {
		return c.mesh.JetStream().Publish(ctx, subject, data, jetstream.WithMsgID(once), jetstream.WithRetryAttempts(0))
	})
}

// Replace implements [bodies.Crates]. A rollup would not do: it counts what it deletes,
// and a node that cannot read the old message then deletes the new one.
func (c *Crates) Replace(ctx context.Context, crate bodies.Crate, index int, data []byte) error {
	b := c.bucketOf(crate)
	subject := b.subject(crate, strconv.Itoa(index))
	written, err := c.publish(ctx, subject, data)
	if err != nil {
		return err
	}
	return c.purge(ctx, b, request{Filter: subject, Before: written.Sequence})
}

// Chunk implements [bodies.Crates].
func (c *Crates) Chunk(ctx context.Context, crate bodies.Crate, envelope tism.Envelope, index int) (data []byte, frail bool, err error) {
	if index < 0 || index >= len(envelope.Chunks) {
		return nil, false, fmt.Errorf("%w: there is no number %d", tism.ErrChunk, index)
	}
	for bad := range opinions {
		data, err = insist(ctx, readAgain, func(ctx context.Context) ([]byte, error) { return c.askAny(ctx, crate, index) })
		if err != nil || envelope.CheckChunk(index, data) == nil {
			return data, err == nil && bad > 0, err
		}
	}
	// Those that answered may all be behind. Their leader is not.
	data, err = insist(ctx, writeAgain, func(ctx context.Context) ([]byte, error) { return c.askLeader(ctx, crate, index) })
	if err != nil {
		return nil, false, err
	} else if envelope.CheckChunk(index, data) != nil {
		return nil, false, fmt.Errorf("%w: no node has number %d whole", tism.ErrChunk, index)
	}
	return data, true, nil
}

// askAny returns what one of the copies has for a chunk, which may be nothing. It needs
// no leader, of the bucket or of JetStream.
func (c *Crates) askAny(ctx context.Context, crate bodies.Crate, index int) ([]byte, error) {
	b := c.bucketOf(crate)
	reply, err := c.mesh.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"DIRECT.GET."+b.stream()+"."+b.subject(crate, strconv.Itoa(index)), nil)
	if err != nil {
		return nil, err
	}
	if status := reply.Header.Get("Status"); status != "" && status != "404" {
		return nil, fmt.Errorf("JetStream says %s %s", status, reply.Header.Get("Description"))
	}
	return reply.Data, nil
}

// askLeader is askAny for the bucket's leader.
func (c *Crates) askLeader(ctx context.Context, crate bodies.Crate, index int) ([]byte, error) {
	b := c.bucketOf(crate)
	reply, err := c.call(ctx, "STREAM.MSG.GET."+b.stream(), request{LastFor: b.subject(crate, strconv.Itoa(index))})
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeMessageNotFound {
		return nil, nil
	}
	return reply.Message.Data, err
}

// Remove implements [bodies.Crates].
func (c *Crates) Remove(ctx context.Context, crate bodies.Crate) error {
	b := c.bucketOf(crate)
	return c.purge(ctx, b, request{Filter: b.subject(crate, "*")})
}

func (c *Crates) purge(ctx context.Context, b bucket, what request) error {
	_, err := insist(ctx, writeAgain, func(ctx context.Context) (response, error) {
		return c.call(ctx, "STREAM.PURGE."+b.stream(), what)
	})
	return err
}

// request and response are those of JetStream's API. nats.go makes these two calls only
// on a stream that it has looked up, and never asks a bucket's leader for a message.
type request struct {
	LastFor string `json:"last_by_subj,omitempty"`
	Filter  string `json:"filter,omitempty"`
	Before  uint64 `json:"seq,omitempty"`
}

type response struct {
	Error   *jetstream.APIError `json:"error"`
	Message struct {
		Data []byte `json:"data"`
	} `json:"message"`
}

func (c *Crates) call(ctx context.Context, api string, q request) (r response, _ error) {
	body, err := json.Marshal(q)
	if err != nil {
		return r, err
	}
	reply, err := c.mesh.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+api, body)
	if err == nil {
		err = json.Unmarshal(reply.Data, &r)
	}
	if err == nil && r.Error != nil {
		err = r.Error
	}
	return r, err
}
