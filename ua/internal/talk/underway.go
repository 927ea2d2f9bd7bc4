package talk

import (
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/transcript"
)

// searchedDeliveries bounds the cost of [Underway].
const searchedDeliveries = 500

// Underway returns the user's posts that have not come back from a target.
func Underway(s device.Tx, name string) (posts []Post, _ error) {
	in, err := Find(s, name)
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Backward(s.LastDeliveries(searchedDeliveries)) {
		if !d.Shown() || !d.Uncopied || d.Status == wire.Delivered || d.Conversation() != in.Name {
			continue
		}
		// One that has failed is in Sent, for as long as the user keeps it.
		m, err := s.Message(d.Message)
		if _, back := transcript.Find(m.Lines, in.Name); !back && (d.Status != wire.Failed || err == nil) {
			posts = append(posts, outgoing(s, in, d))
		}
	}
	return posts, nil
}
