package login

// generation is how many keys a [recent] is sure to remember.
const generation = 1 << 14

// recent is a map of bounded size, which forgets the keys used longest ago. The
// zero one is empty.
type recent[Key comparable, Value any] struct {
	young, old map[Key]Value
}

// get returns the zero value for a key that is not there.
func (r *recent[Key, Value]) get(key Key) Value {
	if value, ok := r.old[key]; ok {
		r.put(key, value)
	}
	return r.young[key]
}

func (r *recent[Key, Value]) put(key Key, value Value) {
	r.forget(key)
	if r.young == nil || len(r.young) >= generation {
		r.young, r.old = map[Key]Value{}, r.young
	}
	r.young[key] = value
}

func (r *recent[Key, Value]) forget(key Key) {
	delete(r.young, key)
	delete(r.old, key)
}
