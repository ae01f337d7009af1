package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const endpointAddress = "127.0.0.1:8169"

// Endpoint is where a guest finds IMDS and the AWS APIs.
const Endpoint = "http://" + endpointAddress

// Config describes a guest.
type Config struct {
	Image Image
	// Instance is served at Endpoint, and gives cloud-init its instance id and user data.
	Instance *fakeaws.Instance
	// Handlers are further servers on the guest's 127.0.0.1, by port.
	Handlers map[int]http.Handler

	// Files are put on the disk before the first boot, by absolute path.
	Files map[string]File
	// Prepare then runs on the disk's root folder; see Guest.Root.
	Prepare func(root string) error

	NoCloud     bool     // has cloud-init read a seed on the disk, and not IMDS
	NoCloudInit bool     // disables cloud-init
	Online      bool     // gives it a way out, but none to link-local addresses or the host's loopback
	NoExec      []string // folders to mount noexec, from the first moment of each boot
}

// File is a file to put in a guest.
type File struct {
	Data []byte
	Mode fs.FileMode // default 0644
}

// Guest is a machine with a disk of its own. It is safe for concurrent use.
type Guest struct {
	noCloud    bool
	noExec     []string
	keeper     *keeper
	execCgroup *os.File
	uplink     *uplink // nil unless the guest is online
	servers    []*http.Server
	console    logtail.Buffer
	close      func() error

	mu       sync.Mutex
	instance *fakeaws.Instance
	boot     *boot // nil while the guest is off
	boots    int
	stopping bool          // we asked for this boot to end
	off      chan struct{} // closed when boot becomes nil
	crash    error         // why the guest is off, if nobody asked
}

// Boot makes a guest and starts it. It returns once systemd runs, which is well
// before the boot ends. ctx bounds only that wait: the guest lives until Close, or
// until this process ends in any way.
func Boot(ctx context.Context, config Config) (*Guest, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	if config.Image.Root == "" || config.Instance == nil {
		return nil, errors.New("a guest needs an image and an instance")
	}
	keeper, err := startKeeper(config.Image)
	if err != nil {
		return nil, err
	}
	g := &Guest{noCloud: config.NoCloud, noExec: config.NoExec, keeper: keeper, instance: config.Instance, console: logtail.Buffer{Limit: 4 << 20}}
	g.close = sync.OnceValue(g.remove)
	if err := g.setUp(ctx, config); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Guest) setUp(ctx context.Context, config Config) (err error) {
	if g.execCgroup, err = g.keeper.openCgroup("exec"); err != nil {
		return err
	}
	if err := g.serve(ctx, endpointAddress, http.HandlerFunc(g.serveAWS)); err != nil {
		return err
	}
	for port, handler := range config.Handlers {
		if err := g.serve(ctx, fmt.Sprintf("127.0.0.1:%d", port), handler); err != nil {
			return err
		}
	}
	if config.Online {
		if err := g.goOnline(ctx); err != nil {
			return err
		}
	}
	if err := g.prepareDisk(ctx, config); err != nil {
		return fmt.Errorf("preparing the guest's disk: %w", err)
	}
	return g.Start(ctx)
}

func (g *Guest) serve(ctx context.Context, address string, handler http.Handler) error {
	listener, err := listenIn(ctx, g.keeper.pid(), address)
	if err != nil {
		return fmt.Errorf("in the guest's network: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	g.servers = append(g.servers, server)
	go func() { _ = server.Serve(listener) }() // Serve ends, with an error, on Close.
	return nil
}

func (g *Guest) serveAWS(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, datasourcePath+"/") {
		http.StripPrefix(datasourcePath, http.HandlerFunc(g.Instance().ServeDatasource)).ServeHTTP(w, r)
		return
	}
	g.Instance().ServeHTTP(w, r)
}

// Instance returns the instance that the guest now is.
func (g *Guest) Instance() *fakeaws.Instance {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.instance
}

// Console returns what every boot so far wrote to /dev/console.
func (g *Guest) Console() string { return strings.ReplaceAll(g.console.String(), "\r\n", "\n") }

// Close cuts the power and removes the guest from the host.
func (g *Guest) Close() error { return g.close() }

func (g *Guest) remove() error {
	// The keeper would kill the guest too, but this way each process is reaped by
	// its own parent, and the host's init is left no orphans.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	errs := []error{g.PowerCut(ctx)}
	for _, server := range g.servers {
		errs = append(errs, server.Close())
	}
	if g.uplink != nil {
		errs = append(errs, g.uplink.close())
	}
	if g.execCgroup != nil {
		errs = append(errs, g.execCgroup.Close())
	}
	return errors.Join(append(errs, g.keeper.close())...)
}
