package schema

import (
	"crypto/sha256"
	"sync"
)

// memo works out each key's value once, however many ask for it together.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, found := m.values.Load(key)
	if !found {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

type digest [sha256.Size]byte

func digestOf(text []byte) digest { return sha256.Sum256(text) }
