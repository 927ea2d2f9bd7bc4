package backup

import (
	"errors"
	"sync"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

const (
	// maxSessions bounds the backups under way. A further one replaces the idlest,
	// whose command may well have been killed.
	maxSessions = 4
	// patience is how long a session may go without a request.
	patience = time.Hour
)

// Source is the agent's side of backups. It is safe for concurrent use.
type Source struct {
	store *store.Store

	mu       sync.Mutex // guards sessions, and all in them
	sessions map[[16]byte]*session
}

type session struct {
	dump  *store.Dump
	asked time.Time
	idle  *time.Timer

	batch int
	rows  kv.Rows
	exact bool
}

// NewSource returns the source of a store's rows.
func NewSource(s *store.Store) *Source { return &Source{store: s, sessions: map[[16]byte]*session{}} }

// Serve answers [wire.Dump].
func (s *Source) Serve(request wire.DumpRequest) (wire.DumpPiece, error) {
	if request.Body != (tism.ID{}) {
		s.keepAlive(request.Session)
		return s.serveChunk(request)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.sessions[request.Session]
	switch {
	case request.Batch == 0:
		s.end(request.Session)
		return wire.DumpPiece{}, nil
	case at == nil && request.Batch == 1:
		at = s.begin(request.Session)
	case at == nil:
		return wire.DumpPiece{}, wire.Expired.Errorf("the server has restarted, or has given up waiting for this backup; run it again")
	}
	at.asked = time.Now()
	at.idle.Reset(patience)
	if request.Batch == at.batch+1 {
		var err error
		if at.rows, at.exact, err = at.dump.Next(); err != nil {
			s.end(request.Session)
			return wire.DumpPiece{}, explain(err)
		}
		at.batch++
	}
	if request.Batch != at.batch || request.Offset < 0 || request.Offset > len(at.rows) {
		return wire.DumpPiece{}, wire.Invalid.Errorf("this backup has no such piece")
	}
	rest := at.rows[request.Offset:]
	return wire.DumpPiece{Data: rest[:min(len(rest), wire.MaxWeight)], More: len(rest) > wire.MaxWeight, Exact: at.exact, Format: store.Format, Crated: s.store.Crated()}, nil
}

func (s *Source) keepAlive(id [16]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.sessions[id]; at != nil {
		at.asked = time.Now()
		at.idle.Reset(patience)
	}
}

func explain(err error) error {
	switch {
	case errors.Is(err, kv.ErrOutrun):
		return wire.Unavailable.Errorf("the store changes faster than the backup is written; write it to a faster place, or at a quieter time")
	case errors.Is(err, kv.ErrDamaged):
		return wire.Unavailable.Errorf("%s is %v; keep your earlier backups, and run `umsd check`", store.File, err)
	}
	return err
}

func (s *Source) begin(id [16]byte) *session {
	if len(s.sessions) == maxSessions {
		idlest, since := id, time.Now()
		for other, at := range s.sessions {
			if !at.asked.After(since) {
				idlest, since = other, at.asked
			}
		}
		s.end(idlest)
	}
	s.sessions[id] = &session{dump: s.store.Dump(), idle: time.AfterFunc(patience, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.end(id)
	})}
	return s.sessions[id]
}

func (s *Source) end(id [16]byte) {
	if at := s.sessions[id]; at != nil {
		at.idle.Stop()
		at.dump.Close()
		delete(s.sessions, id)
	}
}
