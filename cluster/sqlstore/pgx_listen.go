package sqlstore

import (
	"context"
	"reflect"
	"time"
)

// A pgxConn is a *pgx.Conn.
type pgxConn struct{ reflect.Value }

// findPgxConn looks in a connection of pgx's driver, or in the exported fields of a wrapper around one.
func findPgxConn(driverConn reflect.Value, depth int) (_ pgxConn, found bool) {
	if isNil(driverConn) || !driverConn.CanInterface() || depth > mostLayers {
		return pgxConn{}, false
	}
	if execModeOf(driverConn.Type()) != nil {
		return pgxConn{driverConn.MethodByName("Conn").Call(nil)[0]}, true
	}
	for _, inner := range innerLayers(driverConn) {
		if native, found := findPgxConn(inner, depth+1); found {
			return native, true
		}
	}
	return pgxConn{}, false
}

// pid is the process id that the other end gave when the connection was made. A pooler makes one up.
func (c pgxConn) pid() uint32 {
	low, _ := reflect.TypeAssert[interface{ PID() uint32 }](c.MethodByName("PgConn").Call(nil)[0])
	return low.PID()
}

// listen returns only with an error.
func (c pgxConn) listen(ctx context.Context, channel string, heard func(payload string)) error {
	if _, err := send[pgxTag](ctx, c.MethodByName("Exec"), `LISTEN `+channel, nil); err != nil {
		return err
	}
	wait, args := c.MethodByName("WaitForNotification"), []reflect.Value{reflect.ValueOf(ctx)}
	for {
		results := wait.Call(args)
		if err, failed := reflect.TypeAssert[error](results[1]); failed {
			return err
		}
		if notification := results[0]; !notification.IsNil() { // It is nil if the application's OnNotification took it.
			heard(notification.Elem().FieldByName("Payload").String())
		}
	}
}

func (c pgxConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	closer, _ := reflect.TypeAssert[interface{ Close(context.Context) error }](c.Value)
	_ = closer.Close(ctx) // The socket is closed whatever the error.
}
