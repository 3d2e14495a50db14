package main

import (
	"bufio"
	"io"
	"net"
	"path"
	"sync/atomic"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// proxy relays a worker's connection to the engine, and counts the billable calls that leave no history.
type proxy struct {
	net.Listener
	heartbeats, attempts atomic.Int64
}

func newProxy(engine string) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{Listener: listener}
	go func() {
		for worker, err := p.Accept(); err == nil; worker, err = p.Accept() {
			go p.relay(worker, engine)
		}
	}()
	return p, nil
}

func (p *proxy) relay(worker net.Conn, address string) {
	defer func() { _ = worker.Close() }()
	engine, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = engine.Close() }()
	go func() { _, _ = io.Copy(worker, engine) }()
	p.count(bufio.NewReaderSize(io.TeeReader(worker, engine), 64<<10))
}

// count reads a gRPC client's bytes to their end.
func (p *proxy) count(sent io.Reader) {
	if _, err := io.CopyN(io.Discard, sent, int64(len(http2.ClientPreface))); err != nil {
		return
	}
	frames := http2.NewFramer(nil, sent)
	frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
		if call, ok := frame.(*http2.MetaHeadersFrame); ok {
			switch path.Base(call.PseudoValue("path")) {
			case "RecordActivityTaskHeartbeat":
				p.heartbeats.Add(1)
			case "RespondActivityTaskCompleted", "RespondActivityTaskFailed", "RespondActivityTaskCanceled":
				p.attempts.Add(1) // in a steady state, as many end as start
			}
		}
	}
}
