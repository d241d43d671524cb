package render

import (
	"context"
	"fmt"
	"runtime"
	"sync"
)

// maxWorkers bounds a pool on a large machine, since each worker may take as much memory as the limit allows.
const maxWorkers = 8

// pool holds workers, and starts one only when all the others are busy. Its zero value is ready to use.
type pool struct {
	start sync.Once
	turns chan struct{}
	lock  sync.Mutex
	idle  []*worker
}

// take waits for a worker, which must be given back.
func (p *pool) take(ctx context.Context) (*worker, error) {
	p.start.Do(func() { p.turns = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers)) })
	select {
	case p.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		w := p.idle[last]
		p.idle = p.idle[:last]
		return w, nil
	}
	w, err := startWorker()
	if err != nil {
		<-p.turns
		return nil, fmt.Errorf("starting a process to render in: %w", err)
	}
	return w, nil
}

func (p *pool) giveBack(w *worker) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if !w.stopped {
		p.idle = append(p.idle, w)
	}
	<-p.turns
}

func (p *pool) close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, w := range p.idle {
		_ = w.stop() // It says only that it was killed.
	}
	p.idle = nil
}

// inWorker has a task done. A worker does one at a time, so that a limit is blamed on the right one.
// subject is for messages.
func (r *reader) inWorker(ctx context.Context, t task, subject string) (Output, error) {
	if ctx.Err() != nil {
		return Output{}, ctx.Err()
	}
	workers := &r.cache().workers
	w, err := workers.take(ctx)
	if err != nil {
		return Output{}, err
	}
	defer workers.giveBack(w)
	t.KubeVersion, t.BuildOptions, t.LocalOnly, t.Repeatable = r.KubeVersion, r.BuildOptions, r.LocalOnly, r.Repeatable
	trees := map[string]*memory{}
	for message := any(t); ; {
		answer, err := w.exchange(ctx, message, trees, subject)
		if err != nil {
			return Output{}, err
		}
		if answer.Need == nil {
			r.trace.add(answer.Trace)
			return answer.Output, answer.Error.unpack()
		}
		repo, err := r.Renderer.open(ctx, *answer.Need)
		message = supplyOf(repo, err, trees)
	}
}
