use clap::Args;
use tallygram::Result;
use tallygram::docs::{Settings, Similarities};

use super::args::CollectionArgs;
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Show the cosine of every two of a few documents
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs similarity essays/ --plot essays.svg")]
pub struct Similarity {
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Similarity {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.collection.open(session)?;
        let (plot, rows) = (self.plot.open(session)?, self.rows.open(session)?);
        let settings = self.collection.settings(Settings::default(), session)?;
        let documents = self.collection.reading.documents(&input);
        let cosines = Similarities::among(documents, &settings, &session.runtime())?;
        plot.draw(|| cosines.plot())?;
        session.list(&cosines.listing(rows.format()), rows)?;
        session.note(cosines.records().described());
        Ok(())
    }
}
