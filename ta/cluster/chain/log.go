package chain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
)

const (
	// firstPatience is how long an answer is awaited at first. A silent server swallows
	// requests, and its successor must be asked soon.
	firstPatience = 400 * time.Millisecond
	// retryPause follows a failure that came at once.
	retryPause = 50 * time.Millisecond
	// One reading takes no more records or bytes than these.
	readRecords = 1024
	readBytes   = 4 << 20
)

// Log is the way to the stream. It is safe for concurrent use.
type Log struct {
	mesh            *mesh.Mesh
	stream, subject string
	cipher          keys.Cipher
}

// New returns the log of the cluster that has a secret.
func New(m *mesh.Mesh, secret keys.Secret) *Log {
	return &Log{m, m.Stream("log"), m.Subject("log"), secret.Cipher("cluster-log")}
}

// Create makes the stream, unless it is there. Only the founder may, and only before any
// other node has data: a stream that is missing later has been lost.
func (l *Log) Create(ctx context.Context) error {
	_, err := l.mesh.JetStream().CreateStream(ctx, jetstream.StreamConfig{
		Name: l.stream, Subjects: []string{l.subject}, Storage: jetstream.FileStorage, Replicas: l.mesh.Replicas(),
		AllowDirect: true, DenyDelete: true,
	})
	return err
}

// Extent is what the stream holds, by the word of the server that leads it.
type Extent struct{ First, Last, Bytes uint64 }

// Extent asks for it.
func (l *Log) Extent(ctx context.Context) (Extent, error) {
	stream, err := l.mesh.JetStream().Stream(ctx, l.stream)
	if err != nil {
		return Extent{}, err
	}
	info := stream.CachedInfo()
	if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		return Extent{}, errors.New("the stream has no leader")
	}
	return Extent{info.State.FirstSeq, info.State.LastSeq, info.State.Bytes}, nil
}

// Trim deletes the records before one.
func (l *Log) Trim(ctx context.Context, before uint64) error {
	if before <= 1 {
		return nil // To JetStream, zero means all.
	}
	stream, err := l.mesh.JetStream().Stream(ctx, l.stream)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(before))
}

// append puts a record directly after a position. It tries until the outcome is known or
// ctx ends, and in that case the record may yet be taken.
func (l *Log) append(ctx context.Context, after Position, r record) (Position, error) {
	r.Version, r.Prev = keys.Current, after.Hash
	sealed := l.seal(r)
	return after.next(sealed, r.Rule), l.place(ctx, after.Seq, sealed)
}

func (l *Log) place(ctx context.Context, after uint64, sealed []byte) error {
	for {
		err := l.publish(ctx, after, sealed)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
			// An earlier try may have taken the place.
			if found, _ := l.fetch(ctx, after+1, 1, firstPatience); len(found) > 0 && bytes.Equal(found[0].sealed, sealed) {
				return nil
			} else if len(found) > 0 {
				return ErrOvertaken
			}
		}
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPause):
		}
	}
}

func (l *Log) publish(ctx context.Context, after uint64, sealed []byte) error {
	ctx, cancel := context.WithTimeout(ctx, firstPatience+time.Duration(len(sealed))*time.Microsecond)
	defer cancel()
	_, err := l.mesh.JetStream().Publish(ctx, l.subject, sealed, jetstream.WithExpectLastSequence(after), jetstream.WithRetryAttempts(0))
	return err
}

// stored is a record as a replica has it.
type stored struct {
	seq    uint64
	sealed []byte
}

// fetch asks any one replica for its records from a sequence number on. A replica has
// only committed records, though perhaps not the latest. Unlike a consumer, this needs no
// election to have ended. What came before a failure is returned with it.
func (l *Log) fetch(ctx context.Context, from uint64, most int, patience time.Duration) (found []stored, _ error) {
	conn := l.mesh.Conn()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.
	request, err := json.Marshal(server.JSApiMsgGetRequest{Seq: from, Batch: most, MaxBytes: readBytes})
	if err == nil {
		err = conn.PublishRequest(fmt.Sprintf(server.JSDirectMsgGetT, l.stream), replies.Subject, request)
	}
	for err == nil {
		limited, cancel := context.WithTimeout(ctx, patience)
		reply, failure := replies.NextMsgWithContext(limited)
		if cancel(); failure != nil {
			return found, failure
		}
		const endOfBatch, noMessage = "204", "404"
		switch status := reply.Header.Get("Status"); status {
		case "":
			var seq uint64
			seq, err = strconv.ParseUint(reply.Header.Get(server.JSSequence), 10, 64)
			found = append(found, stored{seq, reply.Data})
		case endOfBatch, noMessage:
			return found, nil
		default:
			err = fmt.Errorf("JetStream answers %s %s", status, reply.Header.Get("Description"))
		}
	}
	return found, err
}
