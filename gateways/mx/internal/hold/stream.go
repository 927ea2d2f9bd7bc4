package hold

import "io"

// Stream returns a reader of the message and then of its rest, which is not kept.
// Whoever reads may keep up to limit bytes, so that many are charged as they pass.
func (m *Message) Stream(rest io.Reader, limit int64) io.Reader {
	return &stream{m, io.MultiReader(m.Open(), rest), limit}
}

type stream struct {
	message *Message
	content io.Reader
	unpaid  int64
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	cost := min(int64(n), s.unpaid)
	if s.unpaid -= cost; !s.message.add(nil, cost, err != nil) {
		return 0, ErrFull
	}
	return n, err
}
