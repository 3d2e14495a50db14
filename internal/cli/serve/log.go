package serve

import (
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"
	"google.golang.org/grpc/grpclog"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
)

// logFlags choose how a worker writes to standard error.
type logFlags struct {
	stderr   io.Writer
	progress *view.Progress
	json     bool
	level    slog.Level
}

func (f *logFlags) register(flags *pflag.FlagSet) {
	flags.Var(&wordFlag{"text", f.setFormat}, "log-format", "log as `FORMAT`: text or json")
	flags.Var(&wordFlag{"info", f.setLevel}, "log-level", "log from `LEVEL` up: debug, info, warn or error")
}

// wordFlag is a flag that acts on its value as it is parsed.
type wordFlag struct {
	word string
	take func(string) error
}

func (f *wordFlag) Type() string { return "word" }

func (f *wordFlag) String() string { return f.word }

func (f *wordFlag) Set(word string) error {
	f.word = word
	return f.take(word)
}

func (f *logFlags) setLevel(level string) error {
	if f.level.UnmarshalText([]byte(level)) != nil {
		return errors.New("use debug, info, warn or error")
	}
	return nil
}

// setFormat takes effect at once, so that even the complaint about a later flag is JSON.
func (f *logFlags) setFormat(format string) error {
	if format != "text" && format != "json" {
		return errors.New("use text or json")
	}
	screen := view.Detect(f.stderr)
	if f.json = format == "json"; f.json {
		screen = view.Screen{Out: errorLines(slog.NewJSONHandler(f.stderr, nil))}
	}
	f.progress.SetScreen(screen)
	return nil
}

// errorLines logs each line that is written to it as an error.
func errorLines(handler slog.Handler) io.Writer {
	return slog.NewLogLogger(handler, slog.LevelError).Writer()
}

// open returns the logger. It becomes the process's default, which libraries write to. For JSON it takes over gRPC's too.
func (f logFlags) open() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.level}
	if !f.json {
		slog.SetDefault(slog.New(slog.NewTextHandler(f.stderr, options)))
		return slog.Default()
	}
	logger := slog.New(slog.NewJSONHandler(f.stderr, options))
	slog.SetDefault(logger)
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, errorLines(logger.Handler())))
	return logger
}

// announce says where a worker runs: as plain lines for a person, or in the log.
func (f logFlags) announce(logger *slog.Logger, lines []string) {
	for _, line := range lines {
		if f.json {
			logger.Info(strings.TrimSpace(line))
		} else {
			f.progress.Notef("%s", line)
		}
	}
}
