package ta_test

import (
	"context"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// impostor is a linked peer that does whatever a test says.
type impostor struct {
	// client is its connection to the real server, in the peer lane.
	*client
	domain keys.Domain

	mu      sync.Mutex // guards answers
	answers map[string]func(ctx context.Context, request []byte) []byte
}

func newImpostor(t *testing.T, s *tatest.Server, domain keys.Domain) *impostor {
	t.Helper()
	i := &impostor{client: newClient(t, s, link.Peer, newSigner()), domain: domain}
	i.answers = map[string]func(context.Context, []byte) []byte{}
	answer(i, wire.Hello, func(context.Context, wire.HelloRequest) wire.Greeting { return wire.Greeting{} })
	server := check.Sure(bus.Start(bus.Config{
		Listen: "127.0.0.1:0", Signer: i.config.Signer, Handle: i.handle,
		Admit: func(link.Lane, keys.Public) bool { return true },
	}))
	t.Cleanup(server.Close)
	tatest.Operate(s, wire.AddPeer, wire.PeerLink{Version: keys.Current, Domain: domain, Key: i.key(), Endpoints: []string{server.Address()}})
	call(i.in(link.Guest), wire.Hello, wire.HelloRequest{Domain: domain})
	return i
}

func (i *impostor) handle(ctx context.Context, request bus.Request) []byte {
	i.mu.Lock()
	reply := i.answers[request.Op]
	i.mu.Unlock()
	if reply == nil {
		return []byte("nonsense")
	}
	return reply(ctx, request.Body)
}

// answer sets how an impostor answers an operation.
func answer[Q, R any](i *impostor, op wire.Op[Q, R], reply func(context.Context, Q) R) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.answers[op.Name] = func(ctx context.Context, body []byte) []byte {
		var request Q
		if err := codec.DecodeLoose(body, &request); err != nil {
			i.t.Errorf("request %s: %v", op.Name, err)
		}
		return codec.Encode(wire.Reply[R]{Value: new(reply(ctx, request))})
	}
}

// onDeliver sets the impostor's answer for each delivered item.
func (i *impostor) onDeliver(judge func(target.Item) wire.Delivery) {
	answer(i, wire.Deliver, func(_ context.Context, items []target.Item) (deliveries []wire.Delivery) {
		for _, item := range items {
			deliveries = append(deliveries, judge(item))
		}
		return deliveries
	})
}

func (i *impostor) receipt(item target.Item) wire.Delivery {
	return wire.Delivery{Receipt: new(target.SignReceipt(i.config.Signer, i.domain, item.Entry.Header, i.now()))}
}

func (i *impostor) newTarget() *sample.Target { return sample.NewTarget(i.domain, tism.Keep, forever) }
