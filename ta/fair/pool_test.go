package fair

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/codec"
)

var small = Limits{Capacity: 10_000, MaxSize: 2000, MaxTTL: 1000 * time.Second, Grain: 10 * time.Second}

func ask(client, key string, size int64, ttl time.Duration) Put {
	return Put{Client: Client(client), Key: []byte(key), Size: size, TTL: ttl}
}

func TestPutsOutOfBoundsAreRefused(t *testing.T) {
	for _, put := range []Put{ask("a", "k", 0, time.Minute), ask("a", "k", 2001, time.Minute), ask("a", "k", 1, 0), ask("a", "k", 1, time.Hour)} {
		if _, err := new(Pool).Offer(small, put, epoch); !errors.Is(err, ErrLimits) {
			t.Errorf("%+v: %v", put, err)
		}
	}
}

func TestAHugePutHoldsUpNoSmallOne(t *testing.T) {
	var pool Pool
	_, first := pool.Offer(small, ask("a", "1", 1900, small.MaxTTL), epoch)
	_, huge := pool.Offer(small, ask("b", "2", 2000, small.MaxTTL), epoch)
	_, tiny := pool.Offer(small, ask("c", "3", 50, small.MaxTTL), epoch)
	if first != nil || !errors.Is(huge, ErrWaiting) || tiny != nil {
		t.Fatalf("got %v, %v and %v", first, huge, tiny)
	}
	lowered := small
	lowered.MaxSize = 100
	if _, _, ok := pool.Next(lowered, epoch); ok || pool.Due(lowered, epoch) != 0 {
		t.Error("a put beyond lowered limits still waits")
	}
}

func TestQueuesAreBounded(t *testing.T) {
	var pool Pool
	for i := range 2 * MaxClients {
		_, _ = pool.Offer(small, ask(fmt.Sprint(i), fmt.Sprint(i), 2000, small.MaxTTL), epoch)
	}
	var err error
	for i := range MaxWaiting {
		_, err = pool.Offer(small, ask("1", fmt.Sprint("more", i), 2000, small.MaxTTL), epoch)
	}
	if !errors.Is(err, ErrBusy) || len(pool.Queues) != MaxClients || len(pool.Queues.of("1").Waiting) != MaxWaiting {
		t.Errorf("%v, with %d clients", err, len(pool.Queues))
	}
}

// Random puts, renewals and releases, with the pool stored and read back after
// each, must keep its promises equal to the leases given and the reserve whole.
func TestTheReserveIsNeverTouched(t *testing.T) {
	var pool Pool
	chance, now, leases, granted := rand.New(rand.NewPCG(1, 1)), epoch, map[string]Lease{}, 0
	for range 1500 {
		now = now.Add(time.Duration(chance.Int64N(int64(20 * time.Second))))
		for put, lease, ok := pool.Next(small, now); ok; put, lease, ok = pool.Next(small, now) {
			leases[string(put.Key)] = lease
		}
		key := fmt.Sprint(chance.IntN(30))
		put := ask(fmt.Sprint(chance.IntN(4)), key, 1+chance.Int64N(2000), time.Duration(1+chance.IntN(1000))*time.Second)
		if put.Replaces = leases[key]; chance.IntN(8) == 0 {
			pool.Release(put.Key, leases[key])
			delete(leases, key)
		} else if lease, err := pool.Offer(small, put, now); err == nil {
			leases[key], granted = lease, granted+1
		}
		var want Promises
		for _, lease := range leases {
			want.Add(lease)
		}
		if want = want.After(now); !slices.Equal(pool.Promises.After(now), want) {
			t.Fatalf("it has promised %v, and given %v", pool.Promises, want)
		}
		for i, lease := range want {
			if reserve := int64(small.Rate() * lease.Until.Sub(now).Seconds()); total(want[i:])+reserve > small.Capacity {
				t.Fatalf("%v leaves no reserve of %d", want[i:], reserve)
			}
		}
		stored := codec.Encode(pool)
		if pool = (Pool{}); codec.Decode(stored, &pool) != nil {
			t.Fatal("the pool cannot be read back")
		}
	}
	if granted < 100 {
		t.Errorf("only %d puts were granted", granted)
	}
}
