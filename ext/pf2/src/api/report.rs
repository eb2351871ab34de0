use magnus::{Error, RModule, Ruby};

pub fn define(_: &Ruby, _: RModule) -> Result<(), Error> {
    Ok(())
}
